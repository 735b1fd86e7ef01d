#include "sim/referee.h"

#include <algorithm>
#include <set>

#include "sim/world.h"

namespace muster::sim {

void Referee::OnEdit(const std::string& app, std::int64_t revision, std::optional<AppModel> model) {
  apps_[app].edits.emplace(revision, std::move(model));
}

void Referee::OnFailure(Epoch epoch, bool was_ready) {
  const auto life = lives_.find(epoch);
  if (life == lives_.end()) return;
  life->second.broken = true;
  History& app = apps_[life->second.slot.app];
  ++app.failures;
  if (!was_ready) ++app.failed_starts;
}

void Referee::OnLost(Epoch epoch) {
  if (lives_.contains(epoch)) lives_.at(epoch).broken = true;
}

void Referee::OnDrain(const NodeName& node, bool has_deadline) {
  for (const auto& [epoch, reservation] : world_.engine.reservations()) {
    if (reservation.seat.node != node || !lives_.contains(epoch)) continue;
    lives_.at(epoch).drained = true;
    lives_.at(epoch).has_deadline |= has_deadline;
  }
}

void Referee::OnRecordLost(const core::SlotId& slot) {
  for (auto& [epoch, life] : lives_) life.recordless |= life.slot == slot;
}

void Referee::OnWaiting(const protocol::ReservationWaiting& waiting) {
  if (waiting.relief != protocol::Relief::kReplaced || !lives_.contains(waiting.epoch)) return;
  for (const Epoch epoch : lives_.at(waiting.epoch).replaces) lives_.at(epoch).in_the_way = true;
}

void Referee::OnStored(const core::Write& write, Time decided_at) {
  if (!write.record) return;
  if (const auto* app = std::get_if<core::AppRecord>(&*write.record)) NoteApp(*app);
  const auto* slot = std::get_if<core::SlotRecord>(&*write.record);
  if (slot == nullptr) return;
  if (slot->serving) NoteGang(slot->id, *slot->serving, Role::kServing);
  if (slot->successor) NoteGang(slot->id, *slot->successor, Role::kSuccessor);
  for (const core::GangRecord& gang : slot->stopping) {
    if (lives_.contains(gang.epoch) && lives_.at(gang.epoch).role != Role::kStopping) {
      CheckRetirement(lives_.at(gang.epoch), *slot);
      lives_.at(gang.epoch).retired_at = decided_at;
    }
    NoteGang(slot->id, gang, Role::kStopping);
  }
}

void Referee::NoteApp(const core::AppRecord& record) {
  const std::string& app = record.intent.submission.config.name;
  if (record.intent.import_epoch) imports_.emplace(*record.intent.import_epoch, app);
  for (const auto& [row, deployment] : record.deployments) {
    if (!deployment.halted) continue;
    Expect(apps_[app].failures > 0, "{} was halted though none of its replicas failed", app);
    for (auto& [epoch, life] : lives_) life.saw_halt |= life.slot.app == app;
  }
}

Referee::Life& Referee::NoteGang(const core::SlotId& slot, const core::GangRecord& gang,
                                 Role role) {
  const auto [entry, born] = lives_.try_emplace(gang.epoch, Life{slot, gang});
  Life& life = entry->second;
  if (born) {
    const auto* app = world_.store.Find<core::AppRecord>(core::AppKey(slot.app));
    Expect(app != nullptr, "gang {} was stored ahead of its application", gang.epoch);
    life.born_in = app->intent.submission.revision;
    life.saw_halt = app->deployments.at(slot.row).halted.has_value();
    if (life.saw_halt) world_.universe.Reach(Probe::kRefilledFromLastGood);
  }
  Expect(life.slot == slot && life.record.launch == gang.launch && role >= life.role &&
             life.record.created_at == gang.created_at,
         "P3: epoch {} was used twice, or its gang changed its slot", gang.epoch);
  life.retuned |= life.record.tuning.user_config != gang.tuning.user_config;
  life.record.tuning = gang.tuning;
  life.role = role;
  return life;
}

// Deleting the application counts as a match.
template <typename Predicate>
bool Referee::AnyEditSince(const Life& life, Predicate matches) const {
  const auto& edits = apps_.at(life.slot.app).edits;
  return std::any_of(edits.lower_bound(life.born_in), edits.end(),
                     [&](const auto& edit) { return !edit.second || matches(*edit.second); });
}

void Referee::CheckRetirement(const Life& life, const core::SlotRecord& slot) {
  if (life.broken) return;
  const Epoch epoch = life.record.epoch;
  const auto* app = world_.store.Find<core::AppRecord>(core::AppKey(slot.id.app));
  // While a new submission is imported, or if that fails, the one before it is still in force.
  const bool lagging = app->intent.import_epoch || !app->intent.failure.empty();
  const bool surplus = lagging || life.saw_halt || AnyEditSince(life, [&](const AppModel& edit) {
                         return edit.replicas <= life.slot.index;
                       });
  const bool outdated = life.retuned || AnyEditSince(life, [&](const AppModel& edit) {
                          return !edit.Matches(life.record.launch, life.record.tuning);
                        });
  // A successor goes when the gang that it was to replace turns out to be wanted after all.
  const bool needless = life.role == Role::kSuccessor && slot.serving;
  Expect(surplus || outdated || life.drained || needless,
         "P2: gang {} is stopped though it is healthy and wanted", epoch);

  if (life.role != Role::kServing || surplus) return;
  if (slot.serving) {
    if (life.drained) world_.universe.Reach(Probe::kMovedByDrain);
    return;
  }
  const bool exclusive = life.record.tuning.exclusive_ranks ||
                         AnyEditSince(life, [](const AppModel& edit) { return edit.exclusive; });
  Expect(exclusive || life.in_the_way || life.has_deadline,
         "P1: gang {} is stopped before its successor serves", epoch);
  world_.universe.Reach(life.in_the_way     ? Probe::kStoppedForRoom
                        : life.has_deadline ? Probe::kDrainDeadlinePassed
                                            : Probe::kExclusiveHandover);
}

void Referee::OnEvent(const protocol::Event& event) {
  events_.push_back(event);
  if (event.kind == "halted") world_.universe.Reach(Probe::kRolloutHalted);
  if (event.kind != "start_failed") return;
  History& app = apps_[event.app];
  Expect(++app.failed_starts_announced <= app.failed_starts,
         "P2: {} is charged with a failed start that never happened", event.app);
}

void Referee::OnReserve(const protocol::ReservationRequest& request) {
  if (imports_.contains(request.epoch)) return;
  Expect(lives_.contains(request.epoch), "P2: {} is reserved before it is stored", request.epoch);
  lives_.at(request.epoch).replaces = request.replaces;
}

void Referee::OnBooked(Epoch epoch) {
  const auto& reservations = world_.engine.reservations();
  const scheduler::Share& added = reservations.at(epoch).share;
  std::int64_t cpus = 0;
  int of_its_group = 0;
  for (const auto& [other, reservation] : reservations) {
    if (reservation.share.node != added.node) continue;
    cpus += scheduler::AmountOf(reservation.share.resources, "CPU");
    of_its_group += reservation.share.group == added.group ? 1 : 0;
  }
  Expect(cpus <= world_.engine.nodes().at(added.node).cpus * spec::kResourceUnit,
         "node {} is booked beyond its CPUs", added.node);
  const int cap = lives_.contains(epoch) ? lives_.at(epoch).record.launch.max_replicas_per_node : 0;
  Expect(cap == 0 || of_its_group <= cap, "node {} exceeds max_replicas_per_node", added.node);
}

void Referee::OnOrders(Epoch epoch, const protocol::Orders& orders) {
  if (imports_.contains(epoch)) return;
  Expect(lives_.contains(epoch), "P3: runner {} gets orders but was never recorded", epoch);
  Life& life = lives_.at(epoch);
  Expect(orders.identity.app == life.slot.app && orders.identity.rank == life.slot.index,
         "P3: runner {} is told rank {}, but its record says {}", epoch, orders.identity.rank,
         life.slot.index);
  Expect(std::exchange(life.highest_term, orders.term) <= orders.term,
         "runner {} obeys a stale controller", epoch);
}

void Referee::OnLaunch(Epoch epoch, const protocol::Orders& orders) {
  if (imports_.contains(epoch)) return;
  const protocol::Standing& standing = orders.settings.standing;
  Expect(orders.identity.rank < standing.world_size && standing.local_rank <= orders.identity.rank,
         "P3: runner {} starts with ranks that contradict each other", epoch);
  CheckExclusion(epoch, orders);
}

void Referee::CheckExclusion(Epoch epoch, const protocol::Orders& orders) {
  const Life& life = lives_.at(epoch);
  if (!orders.settings.tuning.exclusive_ranks) return;
  for (const auto& [other, reservation] : world_.engine.reservations()) {
    if (other == epoch || !reservation.runner->ProcessRuns() || !lives_.contains(other)) continue;
    Expect(lives_.at(other).slot != life.slot, "P3: {} and {} hold one exclusive rank at once",
           epoch, other);
  }
}

void Referee::OnSignal(Epoch epoch) {
  const auto found = lives_.find(epoch);
  if (found == lives_.end()) return;
  const Life& life = found->second;
  if (life.recordless) return world_.universe.Reach(Probe::kSurvivorDropped);
  Expect(life.role == Role::kStopping, "P2: {} is signalled, but its record has it live", epoch);
  const bool in_use = std::ranges::any_of(world_.gateways, [&](const GatewayModel& gateway) {
    return gateway.MayRouteTo(epoch) || gateway.HasRequestsOn(epoch);
  });
  if (!in_use || life.has_deadline) return;
  Expect(world_.universe.now() >= life.retired_at + life.record.tuning.graceful_shutdown_timeout,
         "P1: {} is signalled within its grace time, while it may have requests", epoch);
  world_.universe.Reach(Probe::kGraceRanOut);
}

void Referee::OnFreed(Epoch epoch) {
  for (const GatewayModel& gateway : world_.gateways) {
    Expect(!gateway.MayRouteTo(epoch), "the address of {} is freed while {} may route to it", epoch,
           gateway.name());
  }
}

void Referee::OnRoutes(const GatewayModel& gateway) {
  std::set<std::pair<std::string, int>> ranks;
  for (const auto& [slot, route] : gateway.table()) {
    const auto found = world_.engine.reservations().find(route.epoch);
    Expect(found != world_.engine.reservations().end(), "{} routes to {}, whose address is free",
           gateway.name(), route.epoch);
    const RunnerModel& runner = *found->second.runner;
    Expect(runner.report().was_ready, "P3: {} is routed before it is ready", route.epoch);
    const protocol::Identity& identity = runner.orders()->identity;
    Expect(identity.app == route.app && ranks.emplace(identity.app, identity.rank).second,
           "P3: {} has two holders of {} rank {}", gateway.name(), identity.app, identity.rank);
  }
}

void Referee::OnUnrouted(Epoch epoch) {
  const Life& life = lives_.at(epoch);
  Expect(life.role == Role::kStopping || life.recordless || life.retuned,
         "P2: {} leaves the routes while its record has it serving", epoch);
}

}  // namespace muster::sim
