#include "service/service.h"

#include <utility>

#include <fmt/core.h>

#include "base/overloaded.h"
#include "service/changes.h"
#include "service/commands.h"
#include "service/conditions.h"
#include "service/failover.h"
#include "service/health.h"
#include "service/retirement.h"
#include "service/targets.h"
#include "service/upgrade.h"

namespace muster::service {
namespace {

constexpr Duration kStoreRetry = std::chrono::seconds(1);

void Suspend(Turn& turn) {
  for (ClusterRecord& cluster : turn.fleet.clusters) {
    if (cluster.role == Role::kActive) {
      turn.NoteSwitch(SwitchKind::kSuspend, cluster.id, "", "the service was suspended");
      turn.Announce(
          Severity::kInfo, "suspending",
          "Suspending: new requests get 503, and the clusters go once theirs have ended.");
    }
    if (!cluster.Leaving()) turn.Retire(cluster, {});
  }
}

// With nothing to fall back on, requests are better off waiting for this cluster than refused.
void Start(Turn& turn) {
  if (turn.is.Crowded()) return;
  const bool resumed = !turn.fleet.switches.empty();
  const ClusterRecord& cluster =
      turn.Add({.reason = resumed ? "the service was resumed" : "the service was started",
                .config = turn.is.stored.intent.cluster});
  turn.NoteSwitch(SwitchKind::kStart, "", cluster.id, cluster.reason);
  if (!resumed) return;
  turn.Announce(Severity::kInfo, "resumed", fmt::format("Resuming with cluster {}.", cluster.id));
}

// A pending cluster sees no load of its own until it has traffic, and has to be sized for it first.
void PassOnLoads(Turn& turn) {
  ClusterRecord* pending = turn.fleet.Find(Role::kPending);
  if (pending == nullptr || turn.fleet.traffic_moved_at) return;
  const std::optional<Sighting>& seen = turn.is.memory.Of(*turn.fleet.Find(Role::kActive)).seen;
  if (seen) pending->loads = seen->autoscaled;
}

void Steer(Turn& turn) {
  if (turn.is.options().suspend) return Suspend(turn);
  if (turn.fleet.Find(Role::kActive) == nullptr) return Start(turn);
  PassOnLoads(turn);
  if (const ClusterRecord* pending = turn.fleet.Find(Role::kPending)) {
    return pending->purpose == Purpose::kUpgrade ? AdvanceUpgrade(turn) : AdvanceFailover(turn);
  }
  if (UpgradeWanted(turn.is)) return BeginUpgrade(turn);
  if (!UndoFailedUpgrade(turn)) ConsiderFailover(turn);
}

void KeepWhatWasSeen(Turn& turn) {
  for (ClusterRecord& cluster : turn.fleet.clusters) {
    if (cluster.Leaving()) continue;
    StoreEvidence(turn, cluster);
    const std::optional<Sighting>& seen = turn.is.memory.Of(cluster).seen;
    if (seen && seen->grace) cluster.grace = *seen->grace;
  }
}

// Each rule makes one move, so they are applied until none has a move left.
void Decide(Turn& turn) {
  const Memory& memory = turn.is.memory;
  Fleet before;
  do {
    before = turn.fleet;
    AdvanceRetirements(turn);
    Steer(turn);
  } while (turn.fleet != before);

  if (SplitOf(turn.fleet) == SplitOf(turn.is.stored.fleet)) return;
  for (ClusterRecord& cluster : turn.fleet.clusters) {
    cluster.tally = Faded(cluster.tally + memory.Of(cluster).recent);
  }
}

void Observe(Memory& memory, const ServiceRecord& stored, const Input& input, Time now) {
  std::visit(Overloaded{
                 [](const Wake&) {},
                 [&](const ControllerReplied& from) { memory.Note(from.cluster, from.reply, now); },
                 [&](const ControllerChanged& from) {
                   if (memory.watches.contains(from.cluster))
                     memory.watches[from.cluster].changed = true;
                 },
                 [&](const protocol::TrafficReport& report) { memory.Note(report, now); },
                 [&](const ClusterDeleted& gone) {
                   const ClusterRecord* cluster = stored.fleet.Find(gone.cluster);
                   if (cluster == nullptr || cluster->role != Role::kDeleting) return;
                   memory.watches[gone.cluster].deleted = true;
                 },
                 [&](const Stop& stop) {
                   if (!memory.stopping) memory.stopping = {.since = now, .forget = stop.forget};
                 },
                 [&](const StoreFailed& failed) {
                   memory.store_again_at = now + kStoreRetry;
                   memory.store_failure = failed.cause;
                 },
             },
             input);
}

}  // namespace

Service::Service(std::function<ClusterId()> new_id)
    : new_id_(std::move(new_id)), memory_(std::make_unique<Memory>()) {}

Service::~Service() = default;

Step Service::Handle(const ServiceRecord& stored, const Input& input, Time now) {
  std::unique_ptr<Memory> before_commands = std::move(before_commands_);
  if (before_commands && std::holds_alternative<StoreFailed>(input)) {
    memory_ = std::move(before_commands);
  }
  Memory& memory = *memory_;
  const bool was_stopping = memory.stopping.has_value();
  if (was_stopping && memory.stopping->torn_down) return {};
  memory.DiscountLateness(now);
  memory.wake_at = now;
  memory.Track(stored.fleet);
  Observe(memory, stored, input, now);

  Step step;
  if (!was_stopping && memory.stopping && memory.stopping->forget) step.record = Forgotten(stored);
  Turn turn(step.record ? *step.record : stored, memory, now, new_id_);
  // An operator that stops decides nothing more, but the next one must not inherit a timer that
  // this one has seen reset.
  if (!(memory.stopping && memory.stopping->forget) && turn.Reached(memory.store_again_at)) {
    KeepWhatWasSeen(turn);
    if (!memory.stopping) Decide(turn);
    if (turn.fleet != stored.fleet) step.record.emplace(stored).fleet = turn.fleet;
  }
  if (step.record) before_commands_ = std::make_unique<Memory>(memory);
  step.commands = IssueCommands(turn, memory);
  step.wake_at = memory.wake_at = turn.wake_at;
  return step;
}

void Service::ExcuseSilence(Time now) {
  // First, or Handle would move the new starts into the future.
  memory_->DiscountLateness(now);
  memory_->wake_at.reset();
  for (auto& [cluster, watch] : memory_->watches) {
    watch.evidence.unreachable = {};
    if (watch.silent_since) watch.silent_since = now;
  }
}

Overview Service::Describe(const ServiceRecord& stored, Time now) const {
  return OverviewOf({stored, stored.fleet, *memory_, now});
}

std::optional<std::set<std::string>> Service::CodeNeeded(const ServiceRecord& stored) const {
  std::set<std::string> digests = CodeNamedBy(stored);
  for (const ClusterRecord& cluster : stored.fleet.clusters) {
    const Watch& watch = memory_->Of(cluster);
    if (watch.fault || !watch.up_to_date || watch.told->revision != stored.revision) {
      return std::nullopt;
    }
    digests.insert(watch.seen->code_in_use.begin(), watch.seen->code_in_use.end());
  }
  return digests;
}

}  // namespace muster::service
