// `muster logs`.
#include <thread>

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/following.h"
#include "cli/log_printer.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

std::string PieceRoute(const std::string& replica, const service::LogQuery& piece) {
  const std::string start = piece.tail ? fmt::format("tail={}", *piece.tail)
                                       : "cursor=" + service::EncodeForUrl(piece.cursor);
  return MusterRoute(fmt::format("/logs/{}?{}{}{}", service::EncodeForUrl(replica),
                                 FilterQuery({.request_id = piece.request_id}),
                                 piece.whole_lines ? "whole_lines=1&" : "", start));
}

LogSource LogsThrough(const Client& client, const WatchArguments& filters) {
  const auto list = [&client, route = MusterRoute("/logs?" + FilterQuery(filters))] {
    return api::Decode<api::Logs>(client.Get(route)).logs;
  };
  const auto read = [&client](const std::string& replica, const service::LogQuery& piece) {
    return api::Decode<api::LogText>(client.Get(PieceRoute(replica, piece)));
  };
  return {.list = list, .read = read};
}

void ShowLogs(const Client& client, const LogsArguments& arguments) {
  LogPrinter printer(LogsThrough(client, arguments), arguments);
  if (arguments.follow) return Follow(client, [&] { printer.Look(/*is_last=*/false); });
  if (arguments.request_id) std::this_thread::sleep_for(kAccessLogLag);
  printer.Look(/*is_last=*/true);
  printer.Finish();
}

}  // namespace

void AddLogsCommand(Command& root) {
  Command& logs =
      root.AddCommand("logs", "Print the output of replicas and imports, dead ones too");
  auto& arguments = logs.Own<LogsArguments>();
  AddWatchOptions(logs, arguments);
  logs.Add({"--request-id", &arguments.request_id, "Only the lines of this request", Value::kText,
            "ID"});
  logs.Add({.names = "-n,--tail",
            .into = &arguments.tail,
            .help = "Only the last lines of each log",
            .value = Value::kCount,
            .excludes = "--request-id"});
  logs.Add({"--workers", &arguments.workers, "Those of task workers too"});
  logs.notes = R"(The log of a dead replica ends with a line that says how it ended.
--request-id takes a reply's x-request-id. It gives what replicas printed and logged for that
request, along handle calls too, and then its line of the access log.)";
  logs.examples = {"muster logs chat --tail 20 --follow",
                   "muster logs chat --deployment Model --rank 2",
                   "muster logs --request-id 0b6e1f0c-52d3-4c7e-9d55-1a2b3c4d5e6f"};
  logs.CallsMuster([&](const Client& client) { ShowLogs(client, arguments); });
}

}  // namespace muster::cli
