// Gathers the metrics that Python replicas keep themselves. A replica that is too busy to answer in
// time keeps the values that it last gave, so its series have no gaps.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>

#include "metrics/exposition.h"
#include "metrics/replica_text.h"
#include "metrics/scene.h"
#include "net/http_client.h"

namespace muster::metrics {

class ReplicaScraper {
 public:
  static constexpr Duration kPatience = std::chrono::seconds(2);
  static constexpr std::size_t kMostAtOnce = 64;
  static constexpr std::size_t kMostBytesEach = std::size_t{4} << 20;
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;

  explicit ReplicaScraper(net::Loop& loop) : loop_(loop), patience_(loop) {}

  // Asks the replicas that serve in `scene`, and forgets all others. Calls back once they have
  // answered or after kPatience, and never from inside this. The rest go on, for the next time.
  // Requires: the last call has called back.
  void Refresh(const Scene& scene, net::Callback on_done);

  // Requires: Muster's other families are in `out`.
  void AddTo(Exposition& out) const;

 private:
  struct Source {
    DeploymentKey deployment;
    net::Address address;
    ReplicaMetrics metrics;
    std::size_t bytes = 0;
    bool due = false;    // It is in the queue, or being asked.
    bool fresh = false;  // Its last answer was good.
    std::optional<net::HttpCall> call;
  };

  void SetSources(const Scene& scene);
  void AskMore();
  void OnReply(const ReplicaId& id, const net::HttpReply& reply);
  void Finish();

  net::Loop& loop_;
  std::map<ReplicaId, Source> sources_;
  std::deque<ReplicaId> queue_;
  std::size_t asking_ = 0;
  std::size_t bytes_ = 0;
  net::Callback on_done_;
  net::Timer patience_;
};

}  // namespace muster::metrics
