// One step in the making: what is known, the fleet as it will be stored, and the moves that every
// rule shares.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "service/memory.h"
#include "service/record.h"

namespace muster::service {

// Bounds the clusters of a service: no new one is made while this many are still leaving.
inline constexpr int kMaxLeaving = 3;

// What the rules and the status both go by.
struct Situation {
  const ServiceRecord& stored;
  const Fleet& fleet;  // In place of the stored one.
  const Memory& memory;
  Time now;

  [[nodiscard]] const spec::ServiceOptions& options() const { return stored.intent.service; }

  // Whether the last reply was a status that reflects the cluster's present target.
  [[nodiscard]] bool Current(const ClusterRecord& cluster) const;
  // Current, and every application runs, if there is any.
  [[nodiscard]] bool Settled(const ClusterRecord& cluster) const;
  // Settled, with at least one application.
  [[nodiscard]] bool Ready(const ClusterRecord& cluster) const;
  [[nodiscard]] bool WaitsForRoom(const ClusterRecord& cluster) const;

  // Whether the gateway has the fleet's split in force.
  [[nodiscard]] bool SplitConfirmed() const;
  [[nodiscard]] bool Crowded() const;
};

// Pointers into the fleet last until a cluster is added or erased.
class Turn {
 public:
  Turn(const ServiceRecord& stored, const Memory& memory, Time now,
       const std::function<ClusterId()>& new_id);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  // Whether `time` has come. If not, there will be a step then.
  bool Reached(Time time);
  void Announce(Severity severity, std::string kind, std::string message);
  void NoteSwitch(SwitchKind kind, ClusterId from, ClusterId to, std::string reason);

  // Gives it its id.
  const ClusterRecord& Add(ClusterRecord cluster);
  void Retire(ClusterRecord& cluster, Retirement retirement);
  // The pending cluster becomes the active one.
  void Promote(SwitchKind kind, bool keep_standby);
  // The active cluster gets back all traffic and capacity.
  void DropPending(const std::string& reason);

  Fleet fleet;
  const Situation is;
  std::vector<protocol::Event> events;
  std::optional<Time> wake_at;

 private:
  const std::function<ClusterId()>& new_id_;
};

// "300 s", "0.5 s".
std::string InSeconds(Duration duration);

}  // namespace muster::service
