#include "pod_operator/pod_log_book.h"

#include <algorithm>
#include <sstream>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "kube/names.h"
#include "pod_operator/pod_views.h"

namespace muster::service {
namespace {

double SecondsOf(Time time) { return ToSeconds(time.time_since_epoch()); }

// The stamps sort before any real one, so whoever has read the Pod's log gets none of these.
std::string WithEarlyStamps(const std::string& text) {
  std::string stamped;
  std::istringstream lines(text);
  int count = 0;
  for (std::string line; std::getline(lines, line);) {
    stamped += fmt::format("0{:05} {}\n", ++count, line);
  }
  return stamped;
}

// A traceback, or the last that the replica printed.
std::string OutputOf(const api::Event& failure) {
  const std::size_t line_end = failure.message.find('\n');
  return line_end == std::string::npos ? "" : failure.message.substr(line_end + 1);
}

// A runner exits with 0 whatever became of its process, so any other end is its own.
api::LogExit ExitOfPod(const PodSighting* pod, Time now) {
  api::LogExit exit{.time = SecondsOf(now), .reason = "It was stopped, and its Pod deleted."};
  if (pod == nullptr || pod->failure.empty()) return exit;
  exit.reason = fmt::format("Its Pod failed: {}.", pod->failure);
  exit.failed = true;
  exit.out_of_memory = pod->failure.starts_with("OOMKilled");
  return exit;
}

}  // namespace

void PodLogBook::Review(const ServiceStatus& status, const PodsByName& pods,
                        const std::deque<api::Event>& events, Time now) {
  AddReplicas(status, pods);
  for (const api::Event& event : events) {
    const bool is_failure = event.kind == "replica_failed" || event.kind == "start_failed";
    if (is_failure && !event.replica_id.empty()) NoteFailure(event);
  }
  for (auto& [replica, entry] : entries_) FollowPod(entry, pods, now);
  DropOldest();
}

void PodLogBook::AddReplicas(const ServiceStatus& status, const PodsByName& pods) {
  std::map<std::string, const PodsByName::value_type*> by_address;
  for (const auto& named : pods) {
    const PodSighting& pod = named.second;
    if (pod.role == kube::role::kReplica && !pod.address.empty()) by_address[pod.address] = &named;
  }
  for (const auto& [cluster, report] : status.controllers) {
    for (const protocol::AppStatus& app : report.status->apps) {
      for (const protocol::DeploymentStatus& deployment : app.deployments) {
        for (const protocol::ReplicaStatus& replica : deployment.replicas) {
          const auto pod = by_address.find(replica.host);
          if (pod == by_address.end() || entries_.contains(replica.id)) continue;
          entries_[replica.id].log = {.info = {.replica_id = replica.id,
                                               .kind = "replica",
                                               .app = app.submission.config.name,
                                               .deployment = deployment.target.launch.deployment,
                                               .rank = replica.rank,
                                               .epoch = replica.epoch,
                                               .cluster = cluster,
                                               .node = replica.node,
                                               .started_time_s = SecondsOf(replica.created_at)},
                                      .pod = pod->second->first,
                                      .container = pod->second->second.container};
        }
      }
    }
  }
}

// The controllers repeat their latest events to a new operator, which so learns of earlier deaths.
void PodLogBook::NoteFailure(const api::Event& event) {
  const bool is_new = !entries_.contains(event.replica_id);
  if (is_new && event.time <= dropped_until_) return;
  Entry& entry = entries_[event.replica_id];
  if (entry.failure) return;
  if (is_new) {
    entry.log.info = {.replica_id = event.replica_id,
                      .kind = "replica",
                      .app = event.app,
                      .deployment = event.deployment,
                      .rank = event.replica_rank,
                      .cluster = event.cluster,
                      .started_time_s = event.time};
  }
  entry.failure = {.time = event.time,
                   .reason = event.cause,
                   .failed = true,
                   .out_of_memory = event.out_of_memory};
  entry.log.stage = std::max(entry.log.stage, PodLog::Stage::kFailed);
  if (entry.log.saved.empty()) entry.log.saved = WithEarlyStamps(OutputOf(event));
}

void PodLogBook::FollowPod(Entry& entry, const PodsByName& pods, Time now) {
  PodLog& log = entry.log;
  const auto found = pods.find(log.pod);
  const PodSighting* pod = found == pods.end() ? nullptr : &found->second;
  if (pod == nullptr) log.pod.clear();
  log.info.end = pod == nullptr ? LastStampOf(log.saved) : kUnknownLogEnd;
  if (pod != nullptr && !pod->ended) {
    if (pod->terminating) log.stage = PodLog::Stage::kTerminating;
    return;
  }
  log.stage = PodLog::Stage::kEnded;
  if (!log.info.exit) log.info.exit = ExitOfPod(pod, now);
  if (entry.failure) log.info.exit = entry.failure;
}

void PodLogBook::DropOldest() {
  std::vector<std::pair<double, ReplicaId>> ended;
  for (const auto& [replica, entry] : entries_) {
    if (entry.log.pod.empty()) ended.emplace_back(entry.log.info.exit->time, replica);
  }
  std::ranges::sort(ended, std::greater{});
  for (std::size_t index = kEndedKept; index < ended.size(); ++index) {
    dropped_until_ = std::max(dropped_until_, ended[index].first);
    entries_.erase(ended[index].second);
  }
}

const PodLog* PodLogBook::TakeUnsaved() {
  for (auto& [replica, entry] : entries_) {
    if (entry.log.pod.empty() || entry.saved_at == entry.log.stage) continue;
    entry.saved_at = entry.log.stage;
    return &entry.log;
  }
  return nullptr;
}

void PodLogBook::Save(const ReplicaId& replica, std::string_view stamped) {
  if (stamped.size() > kSavedBytes) {
    stamped.remove_prefix(stamped.find('\n', stamped.size() - kSavedBytes - 1) + 1);
  }
  const auto entry = entries_.find(replica);
  if (entry == entries_.end() || stamped.size() > kSavedBytes) return;
  std::string& saved = entry->second.log.saved;
  if (LastStampOf(stamped) > LastStampOf(saved)) saved = stamped;
}

const PodLog* PodLogBook::Find(const ReplicaId& replica) const {
  const auto entry = entries_.find(replica);
  return entry == entries_.end() ? nullptr : &entry->second.log;
}

std::vector<api::LogInfo> PodLogBook::List() const {
  std::vector<api::LogInfo> logs;
  logs.reserve(entries_.size());
  for (const auto& [replica, entry] : entries_) logs.push_back(entry.log.info);
  std::ranges::sort(logs, {}, [](const api::LogInfo& log) {
    return std::tie(log.started_time_s, log.epoch, log.rank, log.replica_id);
  });
  return logs;
}

}  // namespace muster::service
