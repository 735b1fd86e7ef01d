// The rule by which a stale controller is refused, wherever its commands arrive.
#pragma once

#include "base/ids.h"

namespace muster::protocol {

class Fence {
 public:
  explicit Fence(Term highest = 0) : highest_(highest) {}

  // Whether a command of `term` may be obeyed. If so, lower terms may not from now on.
  [[nodiscard]] bool Admit(Term term) {
    if (term < highest_) return false;
    highest_ = term;
    return true;
  }

  [[nodiscard]] Term highest() const { return highest_; }

 private:
  Term highest_;
};

}  // namespace muster::protocol
