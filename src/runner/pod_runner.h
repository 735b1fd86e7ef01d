// `muster-runner pod`: a runner as the first process of a container.
#pragma once

#include <optional>
#include <string_view>

#include "net/link.h"
#include "net/standard_output.h"
#include "protocol/fence.h"
#include "protocol/pod.h"
#include "protocol/pod_site.h"
#include "runner/boot_timer.h"
#include "runner/guard.h"
#include "runner/rank_lease.h"
#include "runner/runner.h"

namespace muster::runner {

// It outlives its process, so that the last report can always be asked for. On SIGTERM it stops the
// process within the deployment's grace time, and then the loop.
class PodRunner {
 public:
  PodRunner(net::Loop& loop, protocol::PodSite site);

 private:
  void OnConnect(net::LinkServer::Peer peer);
  void OnMessage(std::string_view line);
  void OnOrders(const protocol::Orders& orders);
  void OnReport(const protocol::Report& report);
  void OnStopSignal();
  protocol::Orders Prepare(const protocol::Orders& orders);
  // Keeps the lease, and passes on the orders that waited for it.
  void Advance();
  void Tell(const protocol::FromRunner& message);

  [[nodiscard]] protocol::Phase phase() const { return runner_.report().phase; }

  net::Loop& loop_;
  protocol::PodSite site_;
  protocol::PodRunnerBootstrap pod_;
  protocol::RunnerBootstrap bootstrap_;
  net::StandardOutput output_;
  Runner runner_;

  protocol::Fence fence_;
  spec::Tuning tuning_;
  std::optional<protocol::Orders> waiting_;  // For the first grant.
  std::optional<RankLease> lease_;
  BootTimer lease_timer_;
  std::optional<Guard> guard_;
  bool leaving_ = false;
  net::Timer grace_;
  net::LinkServer server_;
};

}  // namespace muster::runner
