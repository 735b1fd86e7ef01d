// Removes clusters without the help of their controllers, and off the loop's thread.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "operator/job_queue.h"
#include "operator/service_state.h"

namespace muster::service {

class ClusterRemover {
 public:
  using OnRemoved = std::function<void(const ClusterId&)>;

  ClusterRemover(net::Loop& loop, ServiceState& state, OnRemoved on_removed);

  // Kills `controller` and the replicas, frees their bookings and erases the cluster's records. A
  // failure is only logged: the caller asks again. Does nothing if the removal is under way.
  void Remove(const ClusterId& cluster, std::optional<Process> controller);

  // Blocks until the removal that has begun has ended, and begins no other.
  void Close();

 private:
  void Finish(const ClusterId& cluster, const std::optional<Refusal>& failure);

  ServiceState& state_;
  OnRemoved on_removed_;
  std::set<ClusterId> under_way_;
  JobQueue jobs_;
};

}  // namespace muster::service
