#include "pod_operator/pod_logs.h"

#include <algorithm>
#include <climits>
#include <functional>
#include <utility>

#include "operator/api_requests.h"
#include "operator/log_routes.h"
#include "operator/url.h"
#include "pod_operator/pod_views.h"

namespace muster::service {
namespace {

// A deleted Pod's log is there for a second or so.
constexpr Duration kReviewDelay{50};
constexpr std::size_t kMostSavesAtOnce = 8;
constexpr std::size_t kSavedLines = 200;
constexpr std::size_t kSearchedAccessLines = 50'000;
constexpr std::size_t kBusiestSecondBytes = std::size_t{32} << 20;

kube::Request LogRequest(const kube::Client& client, const PodLog& log, std::string_view options) {
  kube::Request request = client.In(kube::kPod).Get(log.pod, "log");
  request.target += fmt::format("?container={}&{}", log.container, options);
  return request;
}

std::string StampedLogOptions(const std::string& cursor, std::optional<std::size_t> tail,
                              std::size_t bytes = kMaxPodLogBytes) {
  std::string options = fmt::format("timestamps=true&limitBytes={}", bytes);
  if (IsTimestamp(cursor)) options += "&sinceTime=" + EncodeForUrl(cursor);
  // Even with no line asked for, the last one is needed for the cursor.
  if (tail) options += fmt::format("&tailLines={}", std::clamp<std::size_t>(*tail, 1, INT_MAX));
  return options;
}

}  // namespace

PodLogs::PodLogs(kube::Client& client, const Census& census, const EventWriter& events,
                 const Supervisor& supervisor)
    : client_(client),
      census_(census),
      events_(events),
      supervisor_(supervisor),
      review_(client.loop()),
      blocking_client_(client.credentials()),
      reads_(client.loop()) {}

std::vector<Route> PodLogs::Routes() {
  return {{"GET", MusterPath("/events"), std::bind_front(&PodLogs::GetEvents, this)},
          {"GET", MusterPath("/logs"), std::bind_front(&PodLogs::GetLogs, this)},
          {"GET", MusterPath("/logs/*"), std::bind_front(&PodLogs::GetLogText, this)}};
}

void PodLogs::NoteChange() {
  if (!review_.pending()) review_.After(kReviewDelay, [this] { Review(); });
}

void PodLogs::Review() {
  book_.Review(supervisor_.LastStatus(), census_.pods(), events_.events(), client_.loop().Now());
  SaveSome();
}

void PodLogs::SaveSome() {
  while (saves_.size() < kMostSavesAtOnce) {
    const PodLog* log = book_.TakeUnsaved();
    if (log == nullptr) return;
    const int number = ++saves_begun_;
    const auto save = [this, number, replica = log->info.replica_id](const kube::Reply& reply) {
      if (reply.ok()) book_.Save(replica, reply.body);
      NoteChange();
      saves_.erase(int{number});
    };
    saves_[number] =
        client_.Call(LogRequest(client_, *log, StampedLogOptions("", kSavedLines)), save);
  }
}

void PodLogs::GetLogs(const Call& call) {
  const LogQuery query = LogQuery::Of(call.query);
  Review();
  api::Logs body{book_.List()};
  for (PodLog& log : AccessLogs()) body.logs.push_back(std::move(log.info));
  std::erase_if(body.logs, [&](const api::LogInfo& log) { return !query.Wants(log); });
  call.respond(JsonResponse(api::Encode(body)));
}

void PodLogs::GetLogText(const Call& call) {
  const std::vector<PodLog> access_logs = AccessLogs();
  const auto access = std::ranges::find(access_logs, call.names[0], &PodLog::pod);
  const PodLog* log = access == access_logs.end() ? book_.Find(call.names[0]) : &*access;
  if (log == nullptr) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("there is no log of replica '{}'", call.names[0]));
  }
  const LogFormat format = log->info.kind == "access" ? LogFormat::kAccess : LogFormat::kReplica;
  RespondLater(reads_, call, [this, log = *log, format, query = LogQuery::Of(call.query)] {
    return api::Encode(query.Sift(Read(log, query), format));
  });
}

void PodLogs::GetEvents(const Call& call) {
  const LogQuery query = LogQuery::Of(call.query);
  if (!query.request_id) {
    return call.respond(JsonResponse(api::Encode(SelectEvents(events_.events(), query))));
  }
  RespondLater(reads_, call, [this, query, events = events_.events(), logs = AccessLogs()] {
    LogQuery located = query;
    located.Locate(FindAmong(logs, *query.request_id));
    return api::Encode(SelectEvents(events, located));
  });
}

std::vector<PodLog> PodLogs::AccessLogs() const {
  std::vector<PodLog> logs;
  for (const auto& [name, pod] : census_.pods()) {
    if (pod.role != kube::role::kGateway || pod.address.empty()) continue;
    logs.push_back(
        {.info = {.replica_id = name, .kind = "access", .end = kUnknownLogEnd, .node = pod.node},
         .pod = name,
         .container = pod.container});
  }
  return logs;
}

std::string PodLogs::Fetch(const PodLog& log, const LogQuery& query, std::size_t bytes) {
  if (log.pod.empty()) return log.saved;
  kube::Reply reply = blocking_client_.Call(
      LogRequest(blocking_client_, log, StampedLogOptions(query.cursor, query.tail, bytes)));
  if (reply.ok()) return std::move(reply.body);
  // A Pod on a lost node must not hide the logs of all the others.
  if (!reply.missing() && log.stage == PodLog::Stage::kRunning) reply.Check("read the Pod's log");
  return log.saved;
}

api::LogText PodLogs::Read(const PodLog& log, const LogQuery& query) {
  const std::string stamped = Fetch(log, query, kMaxPodLogBytes);
  api::LogText piece = LogTextAfter(query.cursor, stamped);
  // The kubelet starts at a whole second, so all that we got may lie before the cursor.
  if (stamped.size() >= kMaxPodLogBytes && !piece.more) {
    piece = LogTextAfter(query.cursor, Fetch(log, query, kBusiestSecondBytes));
  }
  if (query.tail) piece.text = LastLinesOf(piece.text, *query.tail);
  return piece;
}

std::optional<LoggedRequest> PodLogs::FindAmong(const std::vector<PodLog>& access_logs,
                                                const std::string& request_id) {
  for (const PodLog& log : access_logs) {
    const kube::Reply reply = blocking_client_.Call(
        LogRequest(blocking_client_, log, fmt::format("tailLines={}", kSearchedAccessLines)));
    if (auto request = FindRequest(reply.body, request_id)) return request;
  }
  return std::nullopt;
}

}  // namespace muster::service
