// The shell around the service's decisions: gives them each input, stores the record that they
// return, and only then runs their commands on the gateway and the controllers.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "operator/console.h"
#include "operator/controller_link.h"
#include "operator/platform.h"
#include "service/service.h"

namespace muster::service {

class Supervisor {
 public:
  // Both are called from the loop, never from inside a call.
  struct Handlers {
    net::Callback on_change;     // The status may have changed.
    net::Callback on_tear_down;  // A Stop has run its course.
  };

  // Adopts the recorded controllers, and starts whichever is missing. Destroying the supervisor
  // leaves them running.
  Supervisor(net::Loop& loop, Platform& platform, Console& console, Handlers handlers);

  [[nodiscard]] const ServiceRecord& record() const { return platform_.record(); }

  // These have told the processes by the time they return.
  void RecordChanged();
  void NodesChanged();
  void BeginStop(Stop stop) { Handle(stop); }

  // Asks every controller. One that does not answer in time is shown as it last was.
  void RequestStatus(std::function<void(ServiceStatus)> on_status);

  // Asks every controller. Each reply has a snapshot or an error.
  using Snapshots = std::map<ClusterId, protocol::SnapshotReply>;
  void RequestSnapshots(std::function<void(Snapshots)> on_snapshots);

  // From what the controllers have said so far.
  [[nodiscard]] ServiceStatus LastStatus() const;

  [[nodiscard]] std::optional<std::set<std::string>> CodeNeeded() const;

  // Nothing more is decided.
  void End();

 private:
  struct Controller {
    Controller(net::Loop& loop, ControllerLink::Handlers handlers)
        : link(loop, std::move(handlers)) {}

    ControllerLink link;
    ControllerReport report;  // Reflects a status request by the time that is answered.
  };

  void Handle(Input input);
  Step Decide(const Input& input);
  void Run(const RunController& command);
  void Run(SendTarget command);
  void Run(const AskStatus& command);
  void Run(SendSplit command) { platform_.SetSplit(std::move(command.split)); }
  void Run(const DeleteCluster& command);
  void Run(TearDown) { loop_.Post(handlers_.on_tear_down); }
  void Run(const protocol::Event& event);
  void Note(const ClusterId& cluster, const protocol::StatusReply& reply);
  void FreeStore();

  net::Loop& loop_;
  Platform& platform_;
  Console& console_;
  Handlers handlers_;
  Service service_;
  std::deque<Input> inputs_;  // The first is being handled.
  bool ended_ = false;
  std::string store_failure_;  // Of the last commit, or empty.
  net::Timer wake_;
  net::Timer change_;
  std::map<ClusterId, Controller> controllers_;
  std::set<ClusterId> asked_;  // Those with an AskStatus still to be answered.
};

}  // namespace muster::service
