#include "metrics/replica_scraper.h"

#include <set>
#include <utility>

namespace muster::metrics {
namespace {

constexpr const char* kReplicaMetricsPath = "/-/muster/metrics";
constexpr Duration kReplicaTimeout = std::chrono::seconds(10);

constexpr Family kIncomplete{"muster_replicas_with_incomplete_metrics",
                             "Replicas whose own metrics are old, or left out in whole or part."};

}  // namespace

void ReplicaScraper::Refresh(const Scene& scene, net::Callback on_done) {
  on_done_ = std::move(on_done);
  patience_.After(kPatience, [this] { Finish(); });
  SetSources(scene);
  // Those that the last round did not reach are still at the front.
  for (auto& [id, source] : sources_) {
    if (!std::exchange(source.due, true)) queue_.push_back(id);
  }
  AskMore();
}

void ReplicaScraper::AddTo(Exposition& out) const {
  std::map<DeploymentKey, int> incomplete;
  for (const auto& [id, source] : sources_) {
    bool complete = source.fresh && !source.due && source.metrics.whole;
    for (const ReplicaFamily& family : source.metrics.families) {
      if (!out.Adopt({family.name, family.help}, family.type, family.lines)) complete = false;
    }
    incomplete[source.deployment] += complete ? 0 : 1;
  }
  for (const auto& [key, count] : incomplete) {
    out.Gauge(kIncomplete, LabelsOf(key), count);
  }
}

void ReplicaScraper::SetSources(const Scene& scene) {
  std::set<ReplicaId> serving;
  for (const DeploymentScene& deployment : scene.Deployments()) {
    // To a command, that path would be a request like any other.
    if (!deployment.status.target.launch.command.empty()) continue;
    for (const protocol::ReplicaStatus& replica : deployment.status.replicas) {
      if (!Serves(replica) || replica.host.empty()) continue;
      serving.insert(replica.id);
      Source& source = sources_[replica.id];
      source.deployment = deployment.key;
      source.address = {replica.host, replica.port};
    }
  }
  std::erase_if(queue_, [&](const ReplicaId& id) { return !serving.contains(id); });
  std::erase_if(sources_, [&](const auto& entry) {
    if (serving.contains(entry.first)) return false;
    bytes_ -= entry.second.bytes;
    if (entry.second.call) --asking_;
    return true;
  });
}

void ReplicaScraper::AskMore() {
  for (; asking_ < kMostAtOnce && !queue_.empty(); queue_.pop_front(), ++asking_) {
    Source& source = sources_.at(queue_.front());
    source.call.emplace(
        loop_,
        net::HttpCallOptions{.address = source.address,
                             .target = kReplicaMetricsPath,
                             .timeout = kReplicaTimeout,
                             .max_reply_bytes = kMostBytesEach},
        [this, id = queue_.front()](const net::HttpReply& reply) { OnReply(id, reply); });
  }
  if (asking_ == 0 && on_done_) patience_.After(Duration::zero(), [this] { Finish(); });
}

void ReplicaScraper::OnReply(const ReplicaId& id, const net::HttpReply& reply) {
  Source& source = sources_.at(id);
  const std::size_t bytes_with_it = bytes_ - source.bytes + reply.body.size();
  source.fresh = reply.status == 200 && bytes_with_it <= kMostBytes;
  if (source.fresh) {
    source.metrics = ParseReplicaText(reply.body, id);
    source.bytes = reply.body.size();
    bytes_ = bytes_with_it;
  }
  source.due = false;
  source.call.reset();
  --asking_;
  AskMore();
}

void ReplicaScraper::Finish() { std::exchange(on_done_, nullptr)(); }

}  // namespace muster::metrics
