// The control API's routes for nodes, logs and events, on Kubernetes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "operator/job_queue.h"
#include "operator/router.h"
#include "operator/supervisor.h"
#include "pod_operator/census.h"
#include "pod_operator/event_writer.h"

namespace muster::service {

class PodRoutes {
 public:
  struct Parts {
    const Census& census;
    const EventWriter& events;
    const Supervisor& supervisor;
    std::string replica_key;
  };

  PodRoutes(kube::Client& client, Parts parts);

  [[nodiscard]] std::vector<Route> Routes();

 private:
  void GetNodes(const Call& call);
  void GetLogs(const Call& call) const;
  void GetLogText(Call call);

  // Responds with the JSON that `read` returns, off the loop's thread.
  void RespondLater(const Call& call, std::function<std::string()> read);

  Parts parts_;
  kube::Client client_;  // For `reads_`.
  JobQueue reads_;
};

}  // namespace muster::service
