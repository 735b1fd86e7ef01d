// The control API's routes for logs and events, on Kubernetes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/job_queue.h"
#include "operator/log_query.h"
#include "operator/router.h"
#include "operator/supervisor.h"
#include "pod_operator/census.h"
#include "pod_operator/event_writer.h"
#include "pod_operator/pod_log_book.h"

namespace muster::service {

class PodLogs {
 public:
  PodLogs(kube::Client& client, const Census& census, const EventWriter& events,
          const Supervisor& supervisor);

  [[nodiscard]] std::vector<Route> Routes();

  // Of the Pods, or of a controller's status.
  void NoteChange();

 private:
  void Review();
  void SaveSome();

  void GetLogs(const Call& call);
  void GetLogText(const Call& call);
  void GetEvents(const Call& call);

  [[nodiscard]] std::vector<PodLog> AccessLogs() const;
  // These three block.
  std::string Fetch(const PodLog& log, const LogQuery& query, std::size_t bytes);
  api::LogText Read(const PodLog& log, const LogQuery& query);
  std::optional<LoggedRequest> FindAmong(const std::vector<PodLog>& access_logs,
                                         const std::string& request_id);

  kube::Client& client_;
  const Census& census_;
  const EventWriter& events_;
  const Supervisor& supervisor_;
  PodLogBook book_;
  net::Timer review_;
  std::map<int, kube::Pending> saves_;
  int saves_begun_ = 0;
  kube::Client blocking_client_;  // For `reads_`.
  JobQueue reads_;
};

}  // namespace muster::service
