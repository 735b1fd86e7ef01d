#include "servicesim/gateway_model.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "servicesim/world.h"

namespace muster::service::model {
namespace {

// Keeps a long quiet spell cheap.
constexpr int kMostRepliesAtOnce = 200;

}  // namespace

void GatewayModel::Tell(protocol::Split next,
                        std::function<void(protocol::TrafficReport)> on_report) {
  last_arrival_ = std::max(last_arrival_, world_.universe.now() + world_.Latency());
  world_.universe.At(last_arrival_, [this, next = std::move(next), send = std::move(on_report)] {
    CountReplies();
    if (next != split_) {
      world_.universe.Trace("gateway: active {}, pending {} at {}%, retiring [{}]", next.active,
                            next.pending, next.pending_percent, fmt::join(next.retiring, " "));
      world_.referee.OnSplit(next);
      split_ = next;
      left_at_.erase(next.active);
      for (const ClusterId& id : next.retiring) left_at_.try_emplace(id, world_.universe.now());
    }
    send(Report());
  });
}

void GatewayModel::OpenStream(Duration length) {
  const bool pending = world_.universe.Between(0, 99) < split_.pending_percent;
  stream_ends_[pending ? split_.pending : split_.active].insert(world_.universe.now() + length);
}

int GatewayModel::ShareOf(const ClusterId& cluster) const {
  if (cluster == split_.pending) return split_.pending_percent;
  return cluster == split_.active ? 100 - split_.pending_percent : 0;
}

int GatewayModel::StreamsOn(const ClusterId& cluster) const {
  const auto ends = stream_ends_.find(cluster);
  if (ends == stream_ends_.end()) return 0;
  return static_cast<int>(
      std::distance(ends->second.upper_bound(world_.universe.now()), ends->second.end()));
}

void GatewayModel::CountReplies() {
  sim::Universe& universe = world_.universe;
  const double seconds = ToSeconds(universe.now() - std::exchange(counted_until_, universe.now()));
  const int replies = std::min(kMostRepliesAtOnce, static_cast<int>(seconds * requests_per_second));
  for (int reply = 0; reply < replies; ++reply) {
    const bool pending = universe.Between(0, 99) < split_.pending_percent;
    const ClusterModel* cluster = world_.Find(pending ? split_.pending : split_.active);
    // Without replicas, requests wait.
    if (cluster == nullptr || cluster->RoomHeld() == 0) continue;
    protocol::ClusterTraffic& count = counts_[cluster->id];
    ++count.replies;
    if (universe.Happens(cluster->ErrorRate())) ++count.server_errors;
  }
}

protocol::TrafficReport GatewayModel::Report() {
  std::vector<ClusterId> named = split_.retiring;
  named.insert(named.end(), {split_.active, split_.pending});
  std::erase(named, "");
  protocol::TrafficReport report{.split = split_};
  for (const ClusterId& id : named) {
    report.clusters.push_back({id, StreamsOn(id), counts_[id].replies, counts_[id].server_errors});
  }
  counts_.clear();
  return report;
}

}  // namespace muster::service::model
