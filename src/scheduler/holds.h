// Room that is kept for waiting requests during one round of decisions. None of it is booked.
#pragma once

#include <string>
#include <vector>

#include "scheduler/room.h"

namespace muster::scheduler {

// Which holds a request has to respect.
enum class Respect {
  kNone,
  kHandovers,  // Room on its way from bookings that are being released to what replaces them.
  kAll,        // Also the claims of waiting gangs.
};

struct Hold {
  Respect from = Respect::kAll;  // The least that respects it.
  std::string group;             // Whose it is.
  std::vector<Share> shares;
};

// Makes held room look booked in `room`, until it is destroyed.
class Holds {
 public:
  explicit Holds(Room& room) : room_(room) {}
  Holds(const Holds&) = delete;
  ~Holds() { Show(Respect::kNone); }

  void Add(Hold hold);
  void Show(Respect respect);

  [[nodiscard]] Respect shown() const { return shown_; }
  [[nodiscard]] const std::vector<Hold>& all() const { return holds_; }

 private:
  Room& room_;
  std::vector<Hold> holds_;
  Respect shown_ = Respect::kNone;
};

}  // namespace muster::scheduler
