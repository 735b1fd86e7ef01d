// A driver that keeps to docs/protocols.md, and does only what it is told to.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/tasks.h"
#include "task_sim/pipe.h"

namespace muster::task_sim {

struct World;

struct LeaseView {
  protocol::AskLease ask;
  std::optional<protocol::Wait> wait;
  std::optional<protocol::LeaseGranted> granted;
  std::optional<protocol::LeaseEnded> ended;
  Term granted_in = 0;
  bool broken = false;
};

class DriverModel {
 public:
  // `hello` needs only what a driver fills in once.
  DriverModel(World& world, protocol::Hello hello);

  protocol::LeaseId Ask(std::string options, NodeName avoid = {});
  void Release(protocol::LeaseId lease, bool retire = false, bool kill = false);
  // Also starts it.
  protocol::ActorId CreateActor(const std::string& options, const std::string& payload = "class");
  protocol::GroupId CreateGroup(const std::string& options);
  void SetState(protocol::WorkerState state);
  void Say(const protocol::FromDriver& message);  // Lost if it is not connected.
  void Die();

  void Post(protocol::ToDriver message);
  void OnControllerStarted();
  void OnControllerCrashed();
  void OnWorkerEnded(Epoch worker);

  [[nodiscard]] const protocol::DriverId& id() const { return hello_.driver; }
  [[nodiscard]] Epoch worker() const { return hello_.worker; }
  [[nodiscard]] bool active() const { return alive_ && !dismissed; }

  // What it has heard.
  std::map<protocol::LeaseId, LeaseView> leases;  // Until it releases them.
  std::map<protocol::ActorId, protocol::ActorChanged> actors;
  std::map<protocol::GroupId, protocol::GroupChanged> groups;
  std::optional<protocol::Welcome> welcome;
  std::optional<protocol::Answer> answer;  // The latest.
  std::optional<std::string> dismissed;
  std::string output;
  bool leaving = false;

  // A lease was granted for the first time, or has ended.
  std::function<void(protocol::LeaseId)> on_lease = [](protocol::LeaseId) {};

 private:
  void Connect();
  void Hear(const protocol::ToDriver& message);
  void HearGrant(const protocol::LeaseGranted& granted);
  void HearEnd(const protocol::LeaseEnded& ended);
  void Break(LeaseView& lease);

  World& world_;
  protocol::Hello hello_;
  Pipe up_;
  Pipe down_;
  bool alive_ = true;
  bool connected_ = false;
  protocol::WorkerState state_;
  std::int64_t next_id_ = 1;
  std::map<protocol::QuestionId, protocol::FromDriver> unanswered_;
  std::map<protocol::ActorId, protocol::StartActor> starts_;
};

}  // namespace muster::task_sim
