// One cluster as it really is: a controller, and replicas that each hold one unit of shared room.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/controller.h"
#include "sim/universe.h"

namespace muster::service::model {

struct World;

enum class Controller {
  kWorks,
  kBroken,  // Answers with an error.
  kHung,
  kDead  // Until an operator starts another.
};

class ClusterModel {
 public:
  ClusterModel(World& world, ClusterId id) : id(std::move(id)), world_(world) {}

  // In order, late, and only while the controller works or is broken. The percent is the share of
  // its workload that the target stands for.
  void Tell(protocol::Target next, int next_percent);
  void Ask(std::function<void(protocol::StatusReply)> on_reply);

  void SetController(Controller state);
  // A sick cluster's applications are UNHEALTHY, and go on serving.
  void SetSick(bool sick);
  // Ends its replicas at once, and frees their room.
  void KillReplicas();
  // Acts on whatever has changed, such as free room.
  void Reconcile();

  [[nodiscard]] Controller controller() const { return controller_; }
  [[nodiscard]] const protocol::ClusterStatus& status() const { return status_; }
  [[nodiscard]] int RoomHeld() const;
  [[nodiscard]] bool AllRunning() const;
  [[nodiscard]] bool WaitsForRoom() const;
  // Some application has failed, and has no replica that runs.
  [[nodiscard]] bool Down() const;
  [[nodiscard]] double ErrorRate() const;

  const ClusterId id;
  protocol::Target target;
  int percent = 0;
  int proven_percent = 0;        // The most at which all its applications have run.
  bool answered_errors = false;  // More than its share, at some time.
  bool being_deleted = false;

 private:
  struct Replica {
    Time ready_at;
    std::optional<Time> gone_at;  // Set once it is stopping.
  };
  struct App {
    spec::Submission submission;
    int wanted = 0;
    bool deleting = false;
    bool completed = false;  // It has run in full since its last change.
    Time updated_at;         // When that change has been tried.
    std::vector<Replica> replicas;
  };

  void Receive(std::function<void()> message);
  void ReadInbox();
  void Apply();
  void Reconcile(App& app);
  [[nodiscard]] protocol::AppStatus StatusOf(const App& app) const;
  Time ReconcileAfter(Duration delay);

  World& world_;
  Controller controller_ = Controller::kDead;
  bool sick_ = false;
  std::map<std::string, App> apps_;
  protocol::ClusterStatus status_;
  std::string summary_;  // Of the status. A change is announced.
  bool announced_ = false;
  std::deque<std::function<void()>> inbox_;
  Time last_arrival_;
};

[[nodiscard]] bool Failing(const protocol::AppStatus& app);

}  // namespace muster::service::model
