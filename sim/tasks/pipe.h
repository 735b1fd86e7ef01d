// One direction of a connection: late, but in order.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "sim/universe.h"

namespace muster::task_sim {

using sim::Expect;
using sim::Universe;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

class Pipe {
 public:
  explicit Pipe(Universe& universe) : universe_(universe) {}

  void Send(std::function<void()> deliver) {
    const bool late = universe_.Happens(universe_.faults.late_message);
    last_ = std::max(last_, universe_.now() + universe_.Between(0ms, late ? 300ms : 2ms));
    universe_.At(last_, [open = std::weak_ptr(open_), deliver = std::move(deliver)] {
      if (!open.expired()) deliver();
    });
  }

  // Loses all that is on its way.
  void Break() { open_ = std::make_shared<bool>(); }

 private:
  Universe& universe_;
  Time last_;
  std::shared_ptr<bool> open_ = std::make_shared<bool>();
};

}  // namespace muster::task_sim
