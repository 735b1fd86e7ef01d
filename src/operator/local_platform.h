// A service's gateway and controllers as processes of this machine, and its state as a folder.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "operator/cluster_remover.h"
#include "operator/controller_keeper.h"
#include "operator/gateway_keeper.h"
#include "operator/platform.h"

namespace muster::service {

class LocalPlatform : public Platform {
 public:
  LocalPlatform(net::Loop& loop, ServiceState& state, Listeners listeners,
                const Fd& metrics_listener, Console& console);

  [[nodiscard]] GatewayKeeper& gateway() { return gateway_; }

  // Blocks until they are gone, and removes no further cluster.
  void KillControllers();

  void SetHandlers(Handlers handlers) override { handlers_ = std::move(handlers); }
  [[nodiscard]] const ServiceRecord& record() const override { return state_.record(); }
  void Commit(ServiceRecord record) override { state_.Commit(std::move(record)); }
  void FollowRecord() override { gateway_.SendOptions(); }
  void RunController(const ClusterId& cluster) override;
  void RemoveCluster(const ClusterId& cluster) override;
  void SetSplit(protocol::Split split) override { gateway_.SetSplit(std::move(split)); }
  void Announce(const protocol::Event& event, const ClusterId& cluster) override;
  [[nodiscard]] std::string ExplainSilence(const ClusterId& cluster) const override;
  void FreeStoreFrom(const ClusterId& cluster) override;
  [[nodiscard]] bool Shaken() const override { return false; }
  void Describe(ServiceStatus& status) const override;
  [[nodiscard]] metrics::GatewaySites Gateways() const override;
  [[nodiscard]] const protocol::EventTally& tally() const override { return tally_; }

 private:
  net::Loop& loop_;
  ServiceState& state_;
  Console& console_;
  Handlers handlers_;
  LineFile events_;
  protocol::EventTally tally_;
  std::optional<net::Address> metrics_address_;
  GatewayKeeper gateway_;
  std::map<ClusterId, ControllerKeeper> controllers_;
  ClusterRemover remover_;
};

}  // namespace muster::service
