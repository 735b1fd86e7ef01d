// A socket between two simulated processes. Messages keep their order, but may be late or doubled,
// and those in flight when it breaks are lost.
#pragma once

#include <functional>
#include <memory>

#include "sim/universe.h"

namespace muster::sim {

class Connection {
 public:
  enum Direction { kToController, kFromController };

  explicit Connection(Universe& universe) : universe_(&universe) {}

  [[nodiscard]] bool open() const { return *open_; }
  void Close() { *open_ = false; }

  void Send(Direction direction, const std::function<void()>& deliver) {
    const Faults& faults = universe_->faults;
    const Duration delay =
        universe_->Between(0ms, universe_->Happens(faults.late_message) ? 8s : 3ms);
    Time& arrival = last_arrival_[direction];
    arrival = std::max(arrival, universe_->now() + delay);
    for (int copies = universe_->Happens(faults.doubled_message) ? 2 : 1; copies > 0; --copies) {
      universe_->At(arrival, [open = open_, deliver] {
        if (*open) deliver();
      });
    }
  }

 private:
  Universe* universe_;
  std::shared_ptr<bool> open_ = std::make_shared<bool>(true);
  std::array<Time, 2> last_arrival_{};
};

}  // namespace muster::sim
