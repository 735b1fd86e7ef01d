#include "operator/log_routes.h"

#include <memory>
#include <utility>

#include "operator/api_requests.h"
#include "operator/event_reader.h"
#include "operator/log_query.h"
#include "operator/log_reader.h"

namespace muster::service {
namespace {

std::string LogsBody(const protocol::Layout& layout, const Call& call) {
  return api::Encode(api::Logs{ListLogs(layout, LogQuery::Of(call.query))});
}

std::string LogTextBody(const protocol::Layout& layout, const Call& call) {
  return api::Encode(ReadLog(layout, call.names[0], LogQuery::Of(call.query)));
}

std::string EventsBody(const protocol::Layout& layout, const Call& call) {
  return api::Encode(ReadEvents(layout, LogQuery::Of(call.query)));
}

}  // namespace

void RespondLater(JobQueue& reads, const Call& call, std::function<std::string()> read) {
  const auto body = std::make_shared<std::string>();
  const auto prepare = [body, read = std::move(read)](const std::stop_token&) {
    try {
      *body = read();
    } catch (const Refusal&) {
      throw;
    } catch (const Error& error) {
      throw Refusal(Refusal::Kind::kUnavailable, error.what());
    }
  };
  reads.Add({prepare, [body, respond = call.respond](const std::optional<Refusal>& refusal) {
               respond(refusal ? ResponseTo(*refusal) : JsonResponse(std::move(*body)));
             }});
}

std::vector<Route> LogRoutes(net::Loop& loop, const protocol::Layout& layout) {
  const auto reads = std::make_shared<JobQueue>(loop);
  const auto route = [&](const char* path, auto body) -> Route {
    return {"GET", MusterPath(path), [reads, layout, body](const Call& call) {
              const Call asked{.names = call.names, .query = call.query};
              RespondLater(*reads, call, [layout, body, asked] { return body(layout, asked); });
            }};
  };
  return {route("/logs", LogsBody), route("/logs/*", LogTextBody), route("/events", EventsBody)};
}

}  // namespace muster::service
