#include "scheduler/holds.h"

#include <utility>

namespace muster::scheduler {

void Holds::Add(Hold hold) {
  for (Share& share : hold.shares) share.runner = false;
  if (hold.from <= shown_) room_.Take(hold.shares);
  holds_.push_back(std::move(hold));
}

void Holds::Show(Respect respect) {
  for (const Hold& hold : holds_) {
    if (hold.from <= respect && hold.from > shown_) room_.Take(hold.shares);
    if (hold.from > respect && hold.from <= shown_) room_.Return(hold.shares);
  }
  shown_ = respect;
}

}  // namespace muster::scheduler
