// A service's gateways and controllers as Deployments, and its record in the API server.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "operator/platform.h"
#include "pod_operator/census.h"
#include "pod_operator/event_writer.h"
#include "pod_operator/gateway_links.h"
#include "pod_operator/sweeper.h"
#include "pod_operator/upkeep.h"
#include "store/store.h"

namespace muster::service {

class PodPlatform : public Platform {
 public:
  struct Options {
    std::string control_key;
    net::Address metrics_address;
    bool after_outage = false;
    std::function<bool()> leading;
    net::Callback on_superseded;  // Another operator has the record.
    net::Callback on_change;      // Of the Pods or the objects.
  };

  // Claims the record. Blocks, and throws Error.
  PodPlatform(kube::Client& client, const Site& site, EventWriter& events, Options options);

  [[nodiscard]] const Census& census() const { return census_; }
  [[nodiscard]] int CountReadyGateways() const { return gateways_.CountReady(); }
  [[nodiscard]] std::string ApplyFaults() const { return upkeep_.Faults(); }

  void SetHandlers(Handlers handlers) override { handlers_ = std::move(handlers); }
  [[nodiscard]] const ServiceRecord& record() const override { return record_; }
  void Commit(ServiceRecord record) override;
  void FollowRecord() override;
  void RunController(const ClusterId& cluster) override;
  void RemoveCluster(const ClusterId& cluster) override;
  void SetSplit(protocol::Split split) override;
  void Announce(const protocol::Event& event, const ClusterId& cluster) override;
  [[nodiscard]] std::string ExplainSilence(const ClusterId& cluster) const override;
  void FreeStoreFrom(const ClusterId&) override {}  // A controller holds no lock here.
  [[nodiscard]] bool Shaken() const override;
  void Describe(ServiceStatus& status) const override;
  [[nodiscard]] metrics::GatewaySites Gateways() const override { return gateways_.Sites(); }
  [[nodiscard]] const protocol::EventTally& tally() const override { return tally_; }

 private:
  void Reconcile();
  void MakeScopes();
  void AddControllerObjects(const ClusterRecord& cluster, std::vector<WantedObject>& objects) const;
  void DialControllers();
  void SweepLeftOvers();
  void EraseScope(const ClusterId& cluster);
  void ReconcileSoon(Duration delay = {});

  net::Loop& loop_;
  kube::Client& client_;
  const Site& site_;
  EventWriter& events_;
  Options options_;
  Handlers handlers_;
  protocol::EventTally tally_;
  std::unique_ptr<store::Store> store_;
  Term term_ = 0;
  ServiceRecord record_;
  bool in_touch_ = true;
  Time shaken_until_;
  std::map<ClusterId, std::string> dialled_;  // The clusters that run, with their addresses.
  std::set<ClusterId> removing_;
  std::set<ClusterId> erased_;  // Those whose scopes are gone while Pods are left.
  protocol::Split split_;
  net::Timer reconcile_;
  Upkeep upkeep_;
  Sweeper sweeper_;
  GatewayLinks gateways_;
  Census census_;
};

}  // namespace muster::service
