// The control API's routes for nodes and the tasks' key, on Kubernetes.
#pragma once

#include <string>
#include <vector>

#include "operator/job_queue.h"
#include "operator/router.h"
#include "pod_operator/census.h"

namespace muster::service {

class PodRoutes {
 public:
  struct Parts {
    const Census& census;
    std::string replica_key;
  };

  PodRoutes(kube::Client& client, Parts parts);

  [[nodiscard]] std::vector<Route> Routes();

 private:
  void GetNodes(const Call& call);

  Parts parts_;
  kube::Client client_;  // For `reads_`.
  JobQueue reads_;
};

}  // namespace muster::service
