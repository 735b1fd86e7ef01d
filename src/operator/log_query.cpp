#include "operator/log_query.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "operator/api_requests.h"

namespace muster::service {
namespace {

constexpr std::size_t kDefaultEvents = 1000;
constexpr std::size_t kMostEvents = 10'000;
constexpr double kSecondsAroundRequest = 60;

bool Passes(const std::optional<std::string>& filter, const std::string& value) {
  return !filter || *filter == value;
}

bool IsAround(const LoggedRequest& request, const api::Event& event) {
  return (event.app.empty() || event.app == request.app) &&
         event.time >= request.began - kSecondsAroundRequest &&
         event.time <= request.ended + kSecondsAroundRequest;
}

}  // namespace

LogQuery LogQuery::Of(const std::map<std::string, std::string>& query) {
  const auto text = [&](const char* key) {
    return query.contains(key) ? std::optional(query.at(key)) : std::nullopt;
  };
  LogQuery asked{.app = text("app"),
                 .deployment = text("deployment"),
                 .replica = text("replica"),
                 .cluster = text("cluster"),
                 .request_id = text("request_id"),
                 .cursor = text("cursor").value_or(""),
                 .whole_lines = text("whole_lines") == "1",
                 .after = text("after")};
  for (const char* filter : {"app", "deployment", "replica", "cluster", "request_id"}) {
    if (text(filter) == "") RefuseAsInvalid({fmt::format("{} is empty", filter)});
  }
  if (asked.after == "") asked.after.reset();
  if (const auto rank = text("rank")) {
    asked.rank = static_cast<int>(std::min<std::size_t>(ReadCount("rank", *rank), INT_MAX));
  }
  if (const auto tail = text("tail")) asked.tail = ReadCount("tail", *tail);
  return asked;
}

void LogQuery::Locate(std::optional<LoggedRequest> found) {
  if (!found) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("the access log has no request '{}'. It may still run, its line may "
                              "have been rotated away, or the access log may be off",
                              request_id.value_or("")));
  }
  request = std::move(found);
}

bool LogQuery::Wants(const api::LogInfo& log) const {
  if (log.kind == "access") return request_id.has_value();
  return Passes(app, log.app) && Passes(deployment, log.deployment) &&
         Passes(replica, log.replica_id) && Passes(cluster, log.cluster) &&
         (!rank || (log.kind == "replica" && log.rank == *rank));
}

bool LogQuery::Wants(const api::Event& event) const {
  return Passes(app, event.app) && Passes(deployment, event.deployment) &&
         Passes(replica, event.replica_id) && Passes(cluster, event.cluster) &&
         (!rank || std::ranges::count(event.ranks, *rank) > 0) &&
         (!request || IsAround(*request, event));
}

api::LogText LogQuery::Sift(api::LogText piece, LogFormat format) const {
  if (request_id) piece.text = LinesOfRequest(piece.text, *request_id, format);
  return piece;
}

std::size_t LogQuery::EventLimit() const {
  if (tail) return std::min(*tail, kMostEvents);
  return after ? SIZE_MAX : kDefaultEvents;
}

// "=PLACE,5f1c09ab=PLACE,"
EventPlaces ParseEventCursor(const std::string& cursor) {
  EventPlaces places;
  std::istringstream entries(cursor);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos) RefuseAsInvalid({"after is not a cursor of the events"});
    places[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return places;
}

std::string EventCursorOf(const EventPlaces& places) {
  std::string cursor;
  for (const auto& [cluster, place] : places) cursor += fmt::format("{}={},", cluster, place);
  return cursor;
}

void KeepLatest(std::vector<api::Event>& events, std::size_t limit) {
  std::multimap<double, api::Event> by_time;  // Events of one time keep their order.
  for (api::Event& event : events) by_time.emplace(event.time, std::move(event));
  while (by_time.size() > limit) by_time.erase(by_time.begin());
  events.clear();
  for (auto& [time, event] : by_time) events.push_back(std::move(event));
}

}  // namespace muster::service
