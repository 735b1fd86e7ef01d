// A gang: its record, and what this controller has heard of it and told it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/records.h"
#include "protocol/engine.h"

namespace muster::core {

// How many of a gang's members, from the first on, take requests.
int TakersOf(const spec::Launch& launch);

struct Member {
  protocol::Seat seat;
  std::optional<protocol::Report> report;  // Absent until its runner is heard.
  std::optional<protocol::Settings> sent;  // In the latest orders.
  bool orders_owed = true;                 // Its runner may lack the latest orders.
  bool lost = false;

  [[nodiscard]] bool In(protocol::Phase phase) const { return report && report->phase == phase; }
  [[nodiscard]] bool Launched() const { return sent || (report && !In(protocol::Phase::kIdle)); }
};

// The way out of the routes, for a gang or a stray.
struct Exit {
  // The first route update without it. Absent if it was never routed.
  std::optional<std::int64_t> unrouted_at;
  std::optional<Time> began_at;         // Set if it had served under this controller.
  Time deadline;                        // For its requests; once signalled, for its processes.
  std::optional<Duration> stop_within;  // Set when it is signalled.
  bool released = false;
};

struct Loss {
  std::string reason;
  int member = 0;
  bool out_of_memory = false;
};

struct Gang {
  GangRecord record;
  bool requested = false;
  std::optional<protocol::ReservationWaiting> waiting;
  std::vector<Member> members;  // Empty until its reservation is held.
  std::vector<NodeName> nodes;  // Of all its bundles.
  int rendezvous_port = 0;
  std::optional<Loss> lost;  // The first.
  bool rejection_noted = false;
  Time reserve_after;
  Time launch_after;
  Time ready_at;
  Time silent_since;  // From when a successor's runners owe an answer.
  Exit exit;

  // Notes where its runners are. A repeat changes nothing.
  void Hold(const protocol::ReservationHeld& held, Time now);
  void Lose(const Loss& loss);

  [[nodiscard]] Epoch epoch() const { return record.epoch; }
  [[nodiscard]] bool Held() const { return !members.empty(); }
  [[nodiscard]] bool Launched() const;
  [[nodiscard]] bool AllHeard() const;
  [[nodiscard]] bool AllIn(protocol::Phase phase) const;

  // Whether no member has a process that could still be told to stop.
  [[nodiscard]] bool Ended() const;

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

  // A member whose reconfigure refused the present settings.
  [[nodiscard]] std::optional<int> Refuser() const;

  // A member that is unhealthy or has ended.
  [[nodiscard]] std::optional<int> Casualty() const;
};

}  // namespace muster::core
