// All that a controller knows. It is a plain value: a copy can be stepped without harm.
#pragma once

#include <array>
#include <bitset>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/alarms.h"
#include "core/gang.h"
#include "core/load_history.h"
#include "core/node_ranks.h"
#include "core/step.h"

namespace muster::core {

// Facts about a slot that decisions about the whole deployment rest on. They are indexed as slots
// change, so that no decision has to scan. core/marks.cpp defines them.
enum Mark : std::uint8_t {
  kVacant,     // Wanted, and not served.
  kBehind,     // Wanted, and not served by a gang that is up to date.
  kOutdated,   // Served by a gang that is not up to date, and whose ranks are wanted.
  kToReplace,  // Awaits its turn for a successor.
  kReplacing,  // Has its turn.
  kToRetune,   // Awaits its turn for new settings.
  kRetuning,   // Has its turn.
  kSurplus,    // Served, though none of its ranks is wanted.
  kStarting,   // Has a successor that is not waiting for room.
  kStopping,   // Has gangs on their way out.
  kCramped,    // Has a successor that waits for room which the present nodes could give.
  kEvictable,  // Cramped, and the room of its ranks' holders would do.
  kUnacked,    // Served by a gang that has not taken in its latest settings.
  kMarkCount,
};

using Marks = std::bitset<kMarkCount>;

struct Slot {
  Ranks ranks;
  std::optional<Gang> serving;
  std::optional<Gang> successor;
  std::vector<Gang> stopping;
  Troubles troubles;
  protocol::SlotRoute route;  // As the gateways were last told.
  Marks marks;

  [[nodiscard]] bool Empty() const { return !serving && !successor && stopping.empty(); }

  [[nodiscard]] bool IsServing(const Gang& gang) const { return serving && &*serving == &gang; }
  [[nodiscard]] bool IsSuccessor(const Gang& gang) const {
    return successor && &*successor == &gang;
  }
  [[nodiscard]] bool IsStopping(const Gang& gang) const {
    return !IsServing(gang) && !IsSuccessor(gang);
  }

  // Serving, successor, then stopping.
  [[nodiscard]] std::vector<const Gang*> Gangs() const;

  // Requires: the slot has that gang.
  Gang& GangOf(Epoch epoch);
};

// Since when the load has called for more replicas, or for fewer.
struct Trend {
  bool rising = false;
  Time since;
};

// What a custom policy last said.
struct Advice {
  std::optional<double> replicas;  // Absent to keep the count.
  std::string fault;               // Why it says nothing, or empty.
};

struct Autoscaler {
  std::map<GatewayName, LoadHistory> loads;
  std::optional<int> desired_replicas;  // Before bounds and delays. It is only shown.
  std::optional<Trend> trend;
  Advice advice;
  std::optional<Time> grew_at;
  std::optional<Time> shrank_at;
};

// How a deployment's update is timed against those of the others. core/composition.cpp sets it.
struct Pacing {
  bool awaits_callees = false;    // Its gangs get no turn to be replaced.
  bool outlasts_callers = false;  // Those that were replaced wait for their callers to go.

  bool operator==(const Pacing&) const = default;
};

// The failure of a gang that had served.
struct Incident {
  Ranks ranks;
  Failure failure;
};

struct Deployment {
  DeploymentRecord record;
  std::map<Ranks, Slot> slots;
  std::array<std::set<Ranks>, kMarkCount> marked;
  NodeRanks node_ranks;
  Autoscaler autoscaler;
  Pacing pacing;
  bool suspended = false;
  int failures = 0;  // Of the target, in any slot, since one of its gangs last became ready.
  std::deque<Incident> incidents;  // The latest, oldest first.
  protocol::Timings startups;
  protocol::Timings shutdowns;

  // What slots should be filled with: the target, or after a halt the last good version. Null if
  // there is none, or the deployment is suspended or being deleted.
  [[nodiscard]] const spec::Deployment* Wanted() const;
  [[nodiscard]] int WantedReplicas() const;
  [[nodiscard]] int WantedSlots() const;
  [[nodiscard]] bool Wants(const Slot& slot) const;

  // Null unless the rank is wanted.
  [[nodiscard]] const Slot* WantedSlotOf(int rank) const;

  // The slots of other sizes that share a rank with it. There are none unless `gang_size` changes.
  [[nodiscard]] std::vector<const Slot*> Overlapping(const Slot& slot) const;

  // The slots in which any of its ranks is served: itself, or those that overlap it.
  [[nodiscard]] std::vector<const Slot*> Servers(const Slot& slot) const;

  // Every gang that has any of its ranks, but for its own successor.
  [[nodiscard]] std::vector<const Gang*> Forerunners(const Slot& slot) const;

  // Whether the target's version has served before, so that its failures are retried for ever.
  [[nodiscard]] bool Proven() const;

  [[nodiscard]] bool Any(Mark mark) const { return !marked[mark].empty(); }
  [[nodiscard]] int CountOf(Mark mark) const { return static_cast<int>(marked[mark].size()); }
};

void NoteTiming(protocol::Timings& timings, Duration took, int replicas);

// The process that runs an application's autoscaling policies.
struct Decider {
  std::optional<Epoch> epoch;  // Its reservation. Absent while there is none.
  spec::Code code;
  NodeName node;
  protocol::Query question;      // The latest. There is none until it is ready.
  std::optional<Time> asked_at;  // Until it has answered.
  std::optional<Time> due;       // For the next start, question or sign of life.
  Duration pause{};              // Before its start, if the last one failed.
};

// The last that was heard of an import.
struct ImportProgress {
  std::optional<protocol::ReservationWaiting> waiting;
  std::optional<protocol::Report> report;
};

struct App {
  AppIntent intent;
  std::map<Row, Deployment> deployments;
  ImportProgress importing;
  int imports_lost = 0;
  Decider decider;

  [[nodiscard]] const std::string& name() const { return intent.submission.config.name; }

  // Null if it has none yet, or only one that is being deleted.
  [[nodiscard]] const Deployment* Ingress() const;
};

struct Draining {
  std::optional<Time> deadline;
  Time since;  // When this controller learned of it.
};

struct GatewayView {
  std::int64_t synced_at = -1;  // The complete update that its connection began with, or -1.
  std::int64_t confirmed = -1;
  std::set<Epoch> draining;
};

struct Routing {
  std::int64_t sequence = 0;
  std::vector<protocol::AppRoute> apps;
  std::map<GatewayName, GatewayView> gateways;
  std::set<Epoch> awaited;  // Gangs and strays whose exit waits to hear from a gateway.
};

struct State {
  ClusterId cluster;
  Term term = 0;
  std::int64_t revision = 0;
  std::optional<double> capacity;
  bool suspended = false;
  ClusterRecord record;
  Epoch last_epoch = 0;
  std::map<std::string, App> apps;
  std::unordered_map<Epoch, SlotId> gangs;  // Only looked up, so its order decides nothing.
  std::map<Epoch, std::string> imports;     // To their applications.
  std::map<Epoch, std::string> deciders;    // Likewise.
  std::map<Epoch, Exit> strays;             // Reservations that no record uses.
  std::map<NodeName, Draining> drains;
  Routing routing;
  Alarms<Epoch> alarms;
  Alarms<DeploymentId> scaling_alarms;
  Alarms<std::string> decider_alarms;  // By application.
};

}  // namespace muster::core
