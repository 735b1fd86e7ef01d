// Which replicas have logs on Kubernetes. A log goes with its Pod, so this keeps the end of it, and
// how the replica ended. Does no I/O.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operator/api_types.h"
#include "operator/service_status.h"
#include "pod_operator/pod_sighting.h"

namespace muster::service {

struct PodLog {
  enum class Stage { kRunning, kFailed, kTerminating, kEnded };

  api::LogInfo info;
  Stage stage = Stage::kRunning;
  std::string pod;  // Empty once it is gone.
  std::string container;
  std::string saved;  // Its last lines, as LogTextAfter takes them.
};

class PodLogBook {
 public:
  static constexpr std::size_t kEndedKept = 100;
  static constexpr std::size_t kSavedBytes = std::size_t{32} << 10;

  // Learns of new replicas and of ends. `events` are by time.
  void Review(const ServiceStatus& status, const PodsByName& pods,
              const std::deque<api::Event>& events, Time now);

  // A log whose Pod is on its way out, and may have lines that are not saved. It is handed out once
  // for each step of that way.
  [[nodiscard]] const PodLog* TakeUnsaved();
  void Save(const ReplicaId& replica, std::string_view stamped);

  [[nodiscard]] const PodLog* Find(const ReplicaId& replica) const;
  [[nodiscard]] std::vector<api::LogInfo> List() const;  // Oldest first.

 private:
  struct Entry {
    PodLog log;
    std::optional<api::LogExit> failure;  // As its controller told it.
    PodLog::Stage saved_at = PodLog::Stage::kRunning;
  };

  void AddReplicas(const ServiceStatus& status, const PodsByName& pods);
  void NoteFailure(const api::Event& event);
  static void FollowPod(Entry& entry, const PodsByName& pods, Time now);
  void DropOldest();

  std::map<ReplicaId, Entry> entries_;
  double dropped_until_ = 0;  // An event this old must not bring its replica back.
};

}  // namespace muster::service
