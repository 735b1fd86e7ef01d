// Checks the promises as things happen. It judges by what the user did, what is stored and what
// runners and gateways really are, and never by what the core holds in memory.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/step.h"
#include "sim/universe.h"

namespace muster::sim {

struct World;
class GatewayModel;

class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  // Causes.
  void OnEdit(const std::string& app, std::int64_t revision, bool exclusive);
  void OnFailure(Epoch epoch, bool was_ready);
  void OnLost(Epoch epoch);
  void OnDrain(const NodeName& node, bool has_deadline);
  void OnUndrain(const NodeName& node);
  void OnCutOff(Epoch epoch);
  void OnSuspension();
  void OnRecordLost(const core::SlotId& slot);
  void OnWaiting(const protocol::ReservationWaiting& waiting);

  // Effects. Each throws Violation if it breaks a promise.
  void OnStored(const core::Write& write, Time decided_at);
  void OnEvent(const protocol::Event& event);
  void OnStatus(const protocol::ClusterStatus& status);
  void OnReserve(const protocol::ReservationRequest& request);
  void OnBooked(Epoch epoch);
  void OnOrders(Epoch epoch, int member, const protocol::Orders& orders);
  void OnLaunch(Epoch epoch, const protocol::Orders& orders);
  void OnSignal(Epoch epoch);
  void OnKill(Epoch epoch);
  void OnFreed(Epoch epoch);
  void OnRoutes(const GatewayModel& gateway);
  void OnUnrouted(Epoch epoch);

  [[nodiscard]] const std::vector<protocol::Event>& events() const { return events_; }
  [[nodiscard]] World& world() const { return world_; }

 private:
  enum class Role { kSuccessor, kServing, kStopping };

  // The story of one gang, from its first record on.
  struct Life {
    core::SlotId slot;
    core::GangRecord record;
    std::int64_t born_in = 0;  // The application's revision then.
    Role role = Role::kSuccessor;
    Time retired_at;
    std::vector<Epoch> replaces;
    std::map<int, Term> highest_terms;  // By member.
    // Reasons for which it may be stopped, or may leave the routes.
    bool broken = false;
    bool recordless = false;
    bool drained = false;
    bool has_deadline = false;
    bool undrained = false;
    bool cut_off = false;
    bool saw_suspension = false;
    bool in_the_way = false;  // Its successor was told to wait for its room.
    bool served = false;
    bool failed_to_start = false;
    int retunes = 0;  // Changes of its user_config.

    [[nodiscard]] bool SharesRanksWith(const Life& other) const {
      return slot.app == other.slot.app && slot.row == other.slot.row &&
             slot.ranks.SharedWith(other.slot.ranks) > 0;
    }
  };

  struct History {
    std::int64_t revision = 0;
    bool may_have_gaps = false;  // A rank may be empty though nothing has failed.
    bool fitted_nowhere = false;
    bool lacked_room = false;
    int failures = 0;
    int failed_starts = 0;
    int failed_starts_announced = 0;
  };

  // As a deployment's record last was.
  struct Stored {
    bool has_last_good = false;
    bool deleting = false;
    int replicas = 0;
  };

  void NoteApp(const core::AppRecord& record);
  Life& NoteGang(const core::SlotId& slot, const core::GangRecord& gang, Role role);
  [[nodiscard]] const core::DeploymentRecord& DeploymentOf(const core::SlotId& slot) const;
  [[nodiscard]] bool TakenOver(const Life& life) const;
  void CheckBarrier(Epoch epoch, const protocol::Orders& orders) const;
  void CheckExclusion(Epoch epoch) const;
  void NoteCount(const core::DeploymentId& id, const core::DeploymentRecord& deployment);
  void CheckBatch(const Life& retuned) const;
  void CheckAbandonment(const Life& life, const core::SlotRecord& slot);
  void CheckRetirement(const Life& life, const core::SlotRecord& slot);
  void NoteDeletion(const core::DeploymentId& id, const core::DeploymentRecord& record);
  void CheckNoCallerRuns(const core::DeploymentId& id, const core::DeploymentRecord& callee) const;
  [[nodiscard]] bool EverCalls(const core::DeploymentId& caller,
                               const core::DeploymentRecord& record,
                               const std::string& callee) const;

  World& world_;
  std::map<Epoch, Life> lives_;
  std::map<Epoch, std::string> imports_;
  std::map<std::string, History> apps_;
  std::map<core::DeploymentId, Stored> deployments_;
  std::vector<protocol::Event> events_;
  std::optional<Time> suspended_at_;
};

}  // namespace muster::sim
