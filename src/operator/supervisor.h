// The shell around the service's decisions: gives them each input, stores the record that they
// return, and only then runs their commands on the gateway and the controllers.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "operator/cluster_remover.h"
#include "operator/controller_keeper.h"
#include "operator/gateway_keeper.h"
#include "service/service.h"

namespace muster::service {

class Supervisor {
 public:
  // Both are called from the loop, never from inside a call.
  struct Handlers {
    net::Callback on_change;     // The status may have changed.
    net::Callback on_tear_down;  // A Stop has run its course.
  };

  // Adopts `gateway` and the recorded controllers, and starts whichever is missing. Destroying the
  // supervisor leaves them running.
  Supervisor(net::Loop& loop, ServiceState& state, Listeners listeners,
             std::optional<Process> gateway, Console& console, Handlers handlers);

  [[nodiscard]] const net::Address& http_address() const { return gateway_.address(); }

  // These have told the processes by the time they return.
  void RecordChanged();
  void NodesChanged();
  void BeginStop(Stop stop) { Handle(stop); }

  // Asks every controller. One that does not answer in time is shown as it last was.
  void RequestStatus(std::function<void(ServiceStatus)> on_status);

  // From what the controllers have said so far.
  [[nodiscard]] ServiceStatus LastStatus() const;

  [[nodiscard]] std::optional<std::set<std::string>> CodeNeeded() const;

  // These block until the processes are gone. After the first, nothing more is decided.
  void KillControllers();
  void StopGateway() { gateway_.End(); }

 private:
  void Handle(Input input);
  Step Decide(const Input& input);
  void Run(const RunController& command);
  void Run(SendTarget command);
  void Run(const AskStatus& command);
  void Run(SendSplit command) { gateway_.SetSplit(std::move(command.split)); }
  void Run(const DeleteCluster& command);
  void Run(TearDown) { loop_.Post(handlers_.on_tear_down); }
  void Run(const protocol::Event& event);
  void KillSilentControllers();

  net::Loop& loop_;
  ServiceState& state_;
  Console& console_;
  Handlers handlers_;
  LineFile events_;
  Service service_;
  std::deque<Input> inputs_;  // The first is being handled.
  bool ended_ = false;
  std::string store_failure_;  // Of the last commit, or empty.
  net::Timer wake_;
  net::Timer change_;
  GatewayKeeper gateway_;
  std::map<ClusterId, ControllerKeeper> controllers_;
  std::set<ClusterId> asked_;  // Those with an AskStatus still to be answered.
  ClusterRemover remover_;
};

}  // namespace muster::service
