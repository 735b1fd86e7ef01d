#include "core/replica_status.h"

#include <algorithm>
#include <utility>

#include "core/drain.h"
#include "core/identity.h"
#include "core/orders.h"
#include "protocol/wording.h"

namespace muster::core {
namespace {

using protocol::ReplicaState;

// Long enough that a runner or a server which is only starting is not mentioned.
constexpr Duration kNotableSilence = std::chrono::seconds(2);

ReplicaState StateOf(const State& state, const Slot& slot, const Gang& gang) {
  if (slot.IsSuccessor(gang)) return ReplicaState::kStarting;
  if (slot.IsStopping(gang)) return ReplicaState::kStopping;
  if (DisplacementOf(state, gang)) return ReplicaState::kPendingMigration;
  const bool updating = gang.AllHeard() && slot.marks[kRetuning];
  return updating ? ReplicaState::kUpdating : ReplicaState::kRunning;
}

std::string WaitOf(const State& state, const Deployment& deployment, const Slot& slot,
                   const Gang& gang, int number, Time now) {
  const bool notable = now - gang.silent_since >= kNotableSilence;
  const Member* member = gang.Held() ? &gang.members[number] : nullptr;
  if (member != nullptr && !member->report) return notable ? "its runner has not answered" : "";
  if (slot.IsServing(gang)) return "";
  if (slot.IsStopping(gang)) return gang.exit.stop_within ? "" : "its requests have to end";
  if (gang.waiting) return protocol::WithCure(gang.waiting->reason, gang.waiting->cure);
  if (member != nullptr && member->In(protocol::Phase::kReady)) return "its gang is not all ready";
  if (member != nullptr && member->Launched()) return notable ? member->report->unready : "";
  if (gang.Held() && !gang.AllHeard()) return notable ? "its gang's runners have to answer" : "";
  if (now < gang.launch_after) return "it backs off after a failure";
  const bool excluded = AwaitsExclusiveRanks(state, deployment, slot);
  return excluded ? "the earlier holder of its rank has to end" : "";
}

void AddReplicas(const State& state, const Deployment& deployment, const Slot& slot,
                 const Gang& gang, Time now, std::vector<protocol::ReplicaStatus>& replicas) {
  for (int number = 0; number < slot.ranks.count; ++number) {
    protocol::ReplicaStatus replica{
        .id = ReplicaIdOf(state.cluster, gang.epoch(), number),
        .state = StateOf(state, slot, gang),
        .rank = slot.ranks.first + number,
        .epoch = gang.epoch(),
        .created_at = gang.record.created_at,
        .outdated = !gang.Runs(deployment.record.target),
        .waiting = WaitOf(state, deployment, slot, gang, number, now),
        .gang_id = gang.record.launch.gang ? GangIdOf(state.cluster, gang.epoch()) : "",
        .gang_rank = number,
    };
    if (gang.Held()) {
      const Member& member = gang.members[number];
      const protocol::Standing standing = StandingOf(deployment, slot, gang, number);
      replica.node_rank = standing.node_rank;
      replica.local_rank = standing.local_rank;
      replica.node = member.seat.node;
      replica.host = member.seat.host;
      replica.port = member.seat.port;
      replica.pid = member.report ? member.report->pid : 0;
      replica.failed_checks_ever = member.report ? member.report->failed_checks_ever : 0;
    }
    replicas.push_back(std::move(replica));
  }
}

}  // namespace

std::vector<protocol::ReplicaStatus> ReplicaStatusesOf(const State& state,
                                                       const Deployment& deployment, Time now) {
  std::vector<protocol::ReplicaStatus> replicas;
  for (const auto& [ranks, slot] : deployment.slots) {
    for (const Gang* gang : slot.Gangs())
      AddReplicas(state, deployment, slot, *gang, now, replicas);
  }
  std::ranges::sort(replicas, {}, [](const auto& r) { return std::pair(r.rank, r.epoch); });
  return replicas;
}

}  // namespace muster::core
