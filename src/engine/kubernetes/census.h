// What the reservations that have Pods take of the caps, and who has to give way to whom.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "engine/kubernetes/state.h"

namespace muster::engine::pods {

// How the present Pods of a gathering reservation fare.
struct Progress {
  std::size_t bound = 0;
  std::size_t running = 0;
  bool unseen = false;
  std::string unschedulable;  // Each of these is the first that is found, or empty.
  std::string hindrance;
  std::string ending;

  [[nodiscard]] bool stuck() const { return !unschedulable.empty(); }
  [[nodiscard]] bool partial() const { return stuck() && bound > 0; }
};

Progress ProgressOf(const State& state, const Reservation& reservation);

// Taken once a turn.
class Census {
 public:
  explicit Census(Turn& turn);

  // Counts Pods that were asked for since.
  void Add(const Reservation& reservation);

  // As they are for `request`, were it and `without` to have no Pods.
  [[nodiscard]] Limits LimitsFor(const protocol::ReservationRequest& request,
                                 std::span<const Epoch> without = {}) const;

  // Whether Pods that were placed at the same time have put it past `max_per_node`.
  [[nodiscard]] bool OverNodeCap(const Reservation& reservation) const;

  // Whether it has to keep off the room that is being freed for another.
  [[nodiscard]] bool YieldsToHeir(const Reservation& reservation) const;

  // Whether a gang that is placed in part has to give its Pods back now.
  [[nodiscard]] bool YieldsPartialRoom(const Reservation& reservation) const;

  [[nodiscard]] int starting_workers() const { return starting_workers_; }

 private:
  [[nodiscard]] bool Counts(const Place& place) const;

  const State& state_;
  std::map<std::string, Usage> usage_;
  std::map<std::string, std::map<NodeName, std::vector<Epoch>>> seats_;  // By group.
  std::set<Epoch> heirs_;
  std::set<Epoch> short_of_room_;        // Those that could fit.
  std::optional<Epoch> oldest_partial_;  // Likewise.
  int starting_workers_ = 0;
};

}  // namespace muster::engine::pods
