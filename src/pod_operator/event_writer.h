// Keeps the latest events for `muster events`, and writes some as the resource's Events.
#pragma once

#include <deque>
#include <map>

#include "kube/client.h"
#include "operator/api_types.h"
#include "pod_operator/event_budget.h"
#include "pod_operator/objects.h"

namespace muster::service {

class EventWriter {
 public:
  EventWriter(kube::Client& client, const Site& site);

  // `cluster` is empty for the service's own. A controller may repeat what it has said.
  void Add(const protocol::Event& event, const ClusterId& cluster = {});

  // Oldest first.
  [[nodiscard]] const std::deque<api::Event>& events() const { return events_; }

 private:
  void Write(const protocol::Event& event);

  kube::Client& client_;
  const Site& site_;
  Time started_at_;
  std::deque<api::Event> events_;  // By time.
  // Two, so that replicas that keep failing never hide a failover.
  EventBudget service_budget_;
  EventBudget cluster_budget_;
  std::int64_t written_ = 0;
  std::map<std::int64_t, kube::Pending> calls_;
};

}  // namespace muster::service
