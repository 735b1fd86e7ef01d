// A gang: its record, and what this controller has heard of it and told it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/records.h"
#include "protocol/engine.h"

namespace muster::core {

// Every gang is one replica for now. Rank is `slot * kGangSize + member`.
inline constexpr int kGangSize = 1;

constexpr int RankOf(int slot, int member) { return (slot * kGangSize) + member; }
constexpr int SlotOf(int rank) { return rank / kGangSize; }

// Never the same for two replicas of a cluster, since epochs never repeat.
ReplicaId ReplicaIdOf(const ClusterId& cluster, Epoch epoch, int member);

struct Member {
  protocol::Seat seat;
  std::optional<protocol::Report> report;  // Absent until its runner is heard.
  std::optional<protocol::Settings> sent;  // In the latest orders.
  bool orders_owed = true;                 // Its runner may lack the latest orders.

  [[nodiscard]] bool In(protocol::Phase phase) const { return report && report->phase == phase; }
  [[nodiscard]] bool Launched() const { return sent || (report && !In(protocol::Phase::kIdle)); }
};

// The way out of the routes, for a gang or a stray.
struct Exit {
  // The first route update without it. Absent if it was never routed.
  std::optional<std::int64_t> unrouted_at;
  Time deadline;                        // For its requests; once signalled, for its processes.
  std::optional<Duration> stop_within;  // Set when it is signalled.
  bool released = false;
};

struct Gang {
  GangRecord record;
  bool requested = false;
  std::optional<protocol::ReservationWaiting> waiting;
  std::vector<Member> members;  // Empty until its reservation is held.
  std::optional<std::string> lost;
  bool rejection_noted = false;
  Time reserve_after;
  Time launch_after;
  Time ready_at;
  Time silent_since;  // From when a successor's runners owe an answer.
  Exit exit;

  // Notes where its runners are. A repeat changes nothing.
  void Hold(const std::vector<protocol::Seat>& seats, Time now);

  [[nodiscard]] Epoch epoch() const { return record.epoch; }
  [[nodiscard]] bool Held() const { return !members.empty(); }
  [[nodiscard]] bool Launched() const { return Held() && members.front().Launched(); }
  [[nodiscard]] bool AllHeard() const;
  [[nodiscard]] bool AllIn(protocol::Phase phase) const;

  // Whether this is `version`, or will be once it has taken in its settings.
  [[nodiscard]] bool Runs(const spec::Deployment& version) const;

  // Whether new settings alone would make it `version`. There is no taking a user_config back,
  // since reconfigure is not called without one.
  [[nodiscard]] bool CanBecome(const spec::Deployment& version) const;

  // Whether every member has taken in the recorded tuning.
  [[nodiscard]] bool Tuned() const;

  // Whether a member is in the middle of taking in a new user_config.
  [[nodiscard]] bool Reconfiguring() const;

  // Whether a member is still busy with a user_config that has since been taken back.
  [[nodiscard]] bool ReconfiguringInVain() const;

  // The report of a member whose reconfigure refused the present settings, or null.
  [[nodiscard]] const protocol::Report* Rejection() const;

  // The report of a member that is unhealthy or has ended, or null.
  [[nodiscard]] const protocol::Report* Breakdown() const;
};

}  // namespace muster::core
