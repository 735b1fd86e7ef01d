// The causes, and the judging of what is stored and said. The files beside it have the rest.
#include "sim/referee.h"

#include <algorithm>

#include "sim/explained.h"
#include "sim/world.h"

namespace muster::sim {

namespace {

// A controller may act on a target that was withdrawn this long ago, since messages are late.
constexpr Duration kLongestLag = 30s;

// Null if the record wants nothing to run.
const spec::Deployment* WantedBy(const core::DeploymentRecord& record) {
  if (record.deleting || (record.halted && !record.last_good)) return nullptr;
  return record.halted ? &*record.last_good : &record.target;
}

int WantedReplicas(const core::DeploymentRecord& record) {
  const spec::Deployment* wanted = WantedBy(record);
  return wanted != nullptr ? core::ReplicasOf(*wanted, record.sizing) : 0;
}

}  // namespace

void Referee::OnEdit(const std::string& app, std::int64_t revision, bool exclusive) {
  apps_[app].revision = revision;
  apps_[app].may_have_gaps |= exclusive;
}

void Referee::OnSuspension() {
  suspended_at_ = world_.universe.now();
  for (auto& [epoch, life] : lives_) life.saw_suspension = true;
}

void Referee::OnCutOff(Epoch epoch) {
  if (lives_.contains(epoch)) lives_.at(epoch).cut_off = true;
}

void Referee::OnUndrain(const NodeName& node) {
  for (const auto& [epoch, reservation] : world_.engine.reservations()) {
    if (reservation.IsOn(node) && lives_.contains(epoch)) lives_.at(epoch).undrained = true;
  }
}

void Referee::OnFailure(Epoch epoch, bool was_ready) {
  const auto life = lives_.find(epoch);
  if (life == lives_.end()) return;
  life->second.broken = true;
  History& app = apps_[life->second.slot.app];
  ++app.failures;
  if (!was_ready && !std::exchange(life->second.failed_to_start, true)) ++app.failed_starts;
  if (was_ready && life->second.slot.ranks.count > 1) world_.universe.Reach(Probe::kGangRestarted);
}

void Referee::OnLost(Epoch epoch) {
  if (lives_.contains(epoch)) lives_.at(epoch).broken = true;
}

void Referee::OnDrain(const NodeName& node, bool has_deadline) {
  for (const auto& [epoch, reservation] : world_.engine.reservations()) {
    if (!reservation.IsOn(node) || !lives_.contains(epoch)) continue;
    lives_.at(epoch).drained = true;
    lives_.at(epoch).has_deadline |= has_deadline;
  }
}

void Referee::OnRecordLost(const core::SlotId& slot) {
  for (auto& [epoch, life] : lives_) life.recordless |= life.slot == slot;
  apps_[slot.app].may_have_gaps = true;
}

void Referee::OnWaiting(const protocol::ReservationWaiting& waiting) {
  if (!lives_.contains(waiting.epoch)) return;
  apps_.at(lives_.at(waiting.epoch).slot.app).lacked_room = true;
  if (waiting.relief == protocol::Relief::kNewNodes)
    apps_.at(lives_.at(waiting.epoch).slot.app).fitted_nowhere = true;
  if (waiting.relief != protocol::Relief::kReplaced) return;
  for (const Epoch epoch : lives_.at(waiting.epoch).replaces) lives_.at(epoch).in_the_way = true;
}

void Referee::OnStored(const core::Write& write, Time decided_at) {
  const auto* stored = write.record ? std::get_if<core::AppRecord>(&*write.record) : nullptr;
  std::erase_if(deployments_, [&](const auto& entry) {
    return write.key == core::AppKey(entry.first.app) &&
           (stored == nullptr || !stored->deployments.contains(entry.first.row));
  });
  if (!write.record) return;
  if (stored != nullptr) NoteApp(*stored);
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
    History& history = apps_.at(app);
    const bool for_room = deployment.halted && deployment.halted->fault == core::Fault::kRoom;
    if (for_room) world_.universe.Reach(Probe::kHaltedForRoom);
    Expect(!deployment.halted || (for_room ? history.fitted_nowhere : history.failures > 0),
           "{} was halted though none of its replicas failed", app);
    const bool had = std::exchange(deployments_[{app, row}].has_last_good,
                                   deployment.last_good && !deployment.deleting);
    const bool has_served = deployment.completed && WantedReplicas(deployment) > 0;
    Expect(deployment.last_good || deployment.deleting || !(had || has_served),
           "P6: {} has forgotten its last good version", app);
    NoteCount({app, row}, deployment);
    NoteDeletion({app, row}, deployment);
  }
}

void Referee::NoteCount(const core::DeploymentId& id, const core::DeploymentRecord& deployment) {
  const int after = WantedReplicas(deployment);
  const int before = std::exchange(deployments_[id].replicas, after);
  if (after == before || !deployment.by_autoscaler) return;
  if (before == 0) world_.universe.Reach(Probe::kWokenFromZero);
  if (after == 0) world_.universe.Reach(Probe::kScaledToZero);
}

Referee::Life& Referee::NoteGang(const core::SlotId& slot, const core::GangRecord& gang,
                                 Role role) {
  const auto [entry, born] = lives_.try_emplace(gang.epoch, Life{slot, gang});
  Life& life = entry->second;
  if (born) {
    const auto* app = world_.store.Find<core::AppRecord>(core::AppKey(slot.app));
    Expect(app != nullptr, "gang {} was stored ahead of its application", gang.epoch);
    life.born_in = app->intent.submission.revision;
    life.saw_suspension = suspended_at_ && world_.universe.now() < *suspended_at_ + kLongestLag;
    if (DeploymentOf(slot).halted) world_.universe.Reach(Probe::kRefilledFromLastGood);
  }
  Expect(life.slot == slot && life.record.launch == gang.launch && role >= life.role &&
             life.record.created_at == gang.created_at,
         "P3: epoch {} was used twice, or its gang changed its slot", gang.epoch);
  const bool retuned = life.record.tuning.user_config != gang.tuning.user_config;
  life.record.tuning = gang.tuning;
  life.role = role;
  life.served = life.served || role == Role::kServing;
  if (retuned && ++life.retunes == 1 && !life.broken) {
    // The same commit may go on to retire the gang that had the turn.
    world_.universe.After(Duration::zero(), [this, epoch = gang.epoch] {
      const auto found = lives_.find(epoch);
      if (found != lives_.end() && found->second.role == Role::kServing) CheckBatch(found->second);
    });
  }
  return life;
}

const core::DeploymentRecord& Referee::DeploymentOf(const core::SlotId& slot) const {
  return world_.store.Find<core::AppRecord>(core::AppKey(slot.app))->deployments.at(slot.row);
}

void Referee::CheckBatch(const Life& retuned) const {
  const core::DeploymentRecord& deployment = DeploymentOf(retuned.slot);
  const int gangs = WantedReplicas(deployment) / retuned.slot.ranks.count;
  int busy = 0;
  for (const auto& [epoch, reservation] : world_.engine.reservations()) {
    const auto other = lives_.find(epoch);
    if (other == lives_.end() || other->second.slot.app != retuned.slot.app) continue;
    const Life& life = other->second;
    const auto& config = life.record.tuning.user_config;
    if (life.role != Role::kServing || life.broken || life.recordless) continue;
    if (life.retunes != 1 || config != retuned.record.tuning.user_config) continue;
    const auto lags = [&](const EngineModel::Member& member) {
      return member.runner->report().applied->tuning.user_config != config;
    };
    busy += std::ranges::any_of(reservation.members, lags) ? 1 : 0;
  }
  Expect(busy <= std::max(1.0, WantedBy(deployment)->policy.rolling_update_percentage * gangs),
         "{} gangs of {} are reconfigured at once", busy, retuned.slot.app);
}

// Requires: the slot is wanted, and the successor is its wanted version.
void Referee::CheckAbandonment(const Life& life, const core::SlotRecord& slot) {
  if (life.drained) return;
  if (life.cut_off) return world_.universe.Reach(Probe::kSilentRunnerGivenUp);
  // It goes when the gang that it was to replace turns out to be wanted after all.
  const Life* holder = slot.serving ? &lives_.at(slot.serving->epoch) : nullptr;
  const bool needless =
      holder != nullptr &&
      (holder->undrained || holder->broken || holder->retunes > 0 || DeploymentOf(slot.id).halted ||
       apps_.at(slot.id.app).revision > life.born_in ||
       (!holder->drained && holder->record.launch == life.record.launch));
  Expect(needless, "P2: gang {} is stopped though it is healthy and wanted", life.record.epoch);
}

// Whether the store has a later holder of any of its ranks.
bool Referee::TakenOver(const Life& life) const {
  return std::ranges::any_of(lives_, [&](const auto& entry) {
    const auto& [epoch, other] = entry;
    return epoch > life.record.epoch && other.served && other.SharesRanksWith(life);
  });
}

void Referee::CheckRetirement(const Life& life, const core::SlotRecord& slot) {
  const core::DeploymentRecord& deployment = DeploymentOf(slot.id);
  const spec::Deployment* wanted = WantedBy(deployment);
  const bool surplus = slot.id.ranks.first >= WantedReplicas(deployment);
  if (surplus || life.broken || life.saw_suspension) return;
  const Epoch epoch = life.record.epoch;
  const bool outdated = life.record.launch != wanted->launch ||
                        life.record.tuning.user_config != wanted->tuning.user_config;
  if (life.role == Role::kSuccessor) return outdated ? void() : CheckAbandonment(life, slot);

  // Gangs of another size cannot stay beside the wanted ones, even after a halt.
  const bool resized = slot.id.ranks.count != wanted->launch.GangSize();
  if (!slot.serving && TakenOver(life)) return world_.universe.Reach(Probe::kGangResized);
  Expect((outdated && !deployment.halted) || resized || life.drained || life.retunes > 0,
         "P2, P6: gang {} is stopped though it serves and nothing replaces it", epoch);
  if (slot.serving) {
    if (life.drained) world_.universe.Reach(Probe::kMovedByDrain);
    return;
  }
  const bool exclusive = life.record.tuning.exclusive_ranks || wanted->tuning.exclusive_ranks;
  Expect(exclusive || life.in_the_way || life.has_deadline,
         "P1: gang {} is stopped before its successor serves", epoch);

  world_.universe.Reach(life.in_the_way     ? Probe::kStoppedForRoom
                        : life.has_deadline ? Probe::kDrainDeadlinePassed
                                            : Probe::kExclusiveHandover);
}

void Referee::OnStatus(const protocol::ClusterStatus& status) {
  ExpectExplained(status);
  for (const protocol::AppStatus& app : status.apps) {
    const std::string& name = app.submission.config.name;
    if (app.state != protocol::AppState::kRunning || apps_.at(name).may_have_gaps) continue;
    const protocol::DeploymentStatus& deployment = app.deployments.front();
    const auto serving = std::ranges::count_if(deployment.replicas, [](const auto& replica) {
      using enum protocol::ReplicaState;
      return replica.state != kStarting && replica.state != kStopping;
    });
    Expect(serving == deployment.target_replicas ||
               deployment.trigger == protocol::Trigger::kAutoscaling,
           "P7: {} is RUNNING with {} of its replicas", name, serving);
  }
}

void Referee::OnEvent(const protocol::Event& event) {
  events_.push_back(event);
  if (event.kind == "halted") world_.universe.Reach(Probe::kRolloutHalted);
  if (event.kind != "start_failed") return;
  History& app = apps_[event.app];
  Expect(++app.failed_starts_announced <= app.failed_starts,
         "P2: {} is charged with a failed start that never happened", event.app);
}

}  // namespace muster::sim
