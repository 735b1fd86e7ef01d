#include "operator/log_routes.h"

#include "operator/api_requests.h"
#include "operator/log_reader.h"

namespace muster::service {
namespace {

constexpr std::size_t kDefaultEvents = 1000;

void GetLogs(const protocol::Layout& layout, const Call& call) {
  api::Logs body{.logs = ListLogs(layout)};
  std::erase_if(body.logs, [&](const api::LogInfo& log) { return !IsAskedFor(log, call); });
  call.respond(JsonResponse(api::Encode(body)));
}

void GetLogText(const protocol::Layout& layout, Call call) {
  const RotatedLog log = OpenReplicaLog(layout, call.names[0]);
  const std::string cursor = call.query.contains("tail")
                                 ? log.Tail(ReadCount("tail", call.query["tail"]))
                                 : call.query["cursor"];
  call.respond(JsonResponse(api::Encode(log.Read(cursor))));
}

void GetEvents(const protocol::Layout& layout, Call call) {
  const std::size_t limit =
      call.query.contains("tail") ? ReadCount("tail", call.query["tail"]) : kDefaultEvents;
  call.respond(JsonResponse(api::Encode(api::Events{.events = ReadEvents(layout, limit)})));
}

}  // namespace

bool IsAskedFor(const api::LogInfo& log, const Call& call) {
  const auto passes = [&](const char* key, const std::string& value) {
    return !call.query.contains(key) || call.query.at(key) == value;
  };
  return passes("app", log.app) && passes("deployment", log.deployment) &&
         passes("replica", log.replica_id) && passes("cluster", log.cluster);
}

std::vector<Route> LogRoutes(const protocol::Layout& layout) {
  return {{"GET", MusterPath("/logs"), std::bind_front(GetLogs, layout)},
          {"GET", MusterPath("/logs/*"), std::bind_front(GetLogText, layout)},
          {"GET", MusterPath("/events"), std::bind_front(GetEvents, layout)}};
}

}  // namespace muster::service
