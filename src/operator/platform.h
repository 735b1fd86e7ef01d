// What differs between a service on one machine and one on Kubernetes. The supervisor runs things
// on a Platform, and the editor keeps changes in a ChangeStore.
#pragma once

#include <functional>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/meter_links.h"
#include "net/link.h"
#include "operator/intake.h"
#include "operator/service_status.h"
#include "protocol/gateway.h"
#include "spec/parse.h"

namespace muster::service {

// Destroying it leaves everything running, for the next operator to adopt.
class Platform {
 public:
  struct Handlers {
    // Where to dial a cluster's controller from now on. May come from inside RunController.
    std::function<void(const ClusterId&, net::LinkAddress)> on_controller;
    std::function<void(const ClusterId&)> on_removed;
    // Answers a SetSplit, for all gateways together.
    std::function<void(protocol::TrafficReport)> on_traffic;
  };

  virtual ~Platform() = default;

  // Comes before the calls that follow it here.
  virtual void SetHandlers(Handlers handlers) = 0;

  [[nodiscard]] virtual const ServiceRecord& record() const = 0;

  // Makes `record` the record once it is durable. Throws Error, and changes nothing, if it cannot.
  virtual void Commit(ServiceRecord record) = 0;

  // Brings gateways and controllers in line with a record that a change has made.
  virtual void FollowRecord() = 0;

  // As the commands in service/step.h ask.
  virtual void RunController(const ClusterId& cluster) = 0;
  virtual void RemoveCluster(const ClusterId& cluster) = 0;
  virtual void SetSplit(protocol::Split split) = 0;
  virtual void Announce(const protocol::Event& event, const ClusterId& cluster) = 0;

  // A sentence on why the controller may not answer, and where to look.
  [[nodiscard]] virtual std::string ExplainSilence(const ClusterId& cluster) const = 0;

  // The controller hangs, and records cannot be stored. Cures that, if the one causes the other.
  virtual void FreeStoreFrom(const ClusterId& cluster) = 0;

  // Whether the platform has just failed as a whole, so that a silence says nothing of a cluster.
  [[nodiscard]] virtual bool Shaken() const = 0;

  // Fills in addresses and processes.
  virtual void Describe(ServiceStatus& status) const = 0;

  [[nodiscard]] virtual metrics::GatewaySites Gateways() const = 0;

  // Of the events that it has announced for the whole service.
  [[nodiscard]] virtual const protocol::EventTally& tally() const = 0;
};

struct DeployedFile {
  ConfigRequest request;
  std::string text;  // What its config was parsed from.
};

// What a change would come to.
struct Preview {
  ServiceRecord record;
  std::vector<std::string> warnings;
};

class ChangeStore {
 public:
  virtual ~ChangeStore() = default;

  [[nodiscard]] virtual spec::Checked<spec::ServeConfig> Parse(std::string_view text,
                                                               std::string_view source) const = 0;

  // These three keep code. They block, and are called one at a time, off the loop's thread.
  virtual ConfigChange TakeConfig(const ConfigRequest& request, const std::stop_token& stop) = 0;
  virtual Intake TakePickle(const PickleRequest& request, const std::stop_token& stop) = 0;
  virtual void KeepOnlyCode(const std::set<std::string>& digests) = 0;

  // These two return once the change is in the platform's record. They throw Refusal, or Error if
  // it cannot be stored. The first returns warnings.
  virtual std::vector<std::string> Deploy(const DeployedFile& file, ConfigChange change,
                                          Time now) = 0;
  virtual void Amend(ServiceRecord changed) = 0;

  // These are as TakeConfig, Deploy and Amend, and refuse what those would, but keep nothing.
  virtual ConfigChange TryConfig(const ConfigRequest& request, const std::stop_token& stop) = 0;
  virtual Preview TryDeploy(const DeployedFile& file, ConfigChange change, Time now) = 0;
  virtual Preview TryAmend(ServiceRecord changed) = 0;
};

}  // namespace muster::service
