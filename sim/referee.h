// Checks the promises as things happen. It judges by what the user did, what is stored and what
// runners and gateways really are, and never by the core's own state.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/step.h"
#include "sim/app_model.h"
#include "sim/universe.h"

namespace muster::sim {

struct World;
class GatewayModel;

class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  // Causes.
  void OnEdit(const std::string& app, std::int64_t revision, std::optional<AppModel> model);
  void OnFailure(Epoch epoch, bool was_ready);
  void OnLost(Epoch epoch);
  void OnDrain(const NodeName& node, bool has_deadline);
  void OnRecordLost(const core::SlotId& slot);
  void OnWaiting(const protocol::ReservationWaiting& waiting);

  // Effects. Each throws Violation if it breaks a promise.
  void OnStored(const core::Write& write, Time decided_at);
  void OnEvent(const protocol::Event& event);
  void OnReserve(const protocol::ReservationRequest& request);
  void OnBooked(Epoch epoch);
  void OnOrders(Epoch epoch, const protocol::Orders& orders);
  void OnLaunch(Epoch epoch, const protocol::Orders& orders);
  void OnSignal(Epoch epoch);
  void OnFreed(Epoch epoch);
  void OnRoutes(const GatewayModel& gateway);
  void OnUnrouted(Epoch epoch);

  [[nodiscard]] const std::vector<protocol::Event>& events() const { return events_; }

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
    Term highest_term = 0;
    // Reasons for which it may be stopped, or may leave the routes.
    bool broken = false;
    bool recordless = false;
    bool drained = false;
    bool has_deadline = false;
    bool saw_halt = false;
    bool in_the_way = false;  // Its successor was told to wait for its room.
    bool retuned = false;
  };

  struct History {
    std::map<std::int64_t, std::optional<AppModel>> edits;
    int failures = 0;
    int failed_starts = 0;
    int failed_starts_announced = 0;
  };

  void NoteApp(const core::AppRecord& record);
  Life& NoteGang(const core::SlotId& slot, const core::GangRecord& gang, Role role);
  void CheckRetirement(const Life& life, const core::SlotRecord& slot);
  void CheckExclusion(Epoch epoch, const protocol::Orders& orders);
  template <typename Predicate>
  [[nodiscard]] bool AnyEditSince(const Life& life, Predicate matches) const;

  World& world_;
  std::map<Epoch, Life> lives_;
  std::map<Epoch, std::string> imports_;
  std::map<std::string, History> apps_;
  std::vector<protocol::Event> events_;
};

}  // namespace muster::sim
