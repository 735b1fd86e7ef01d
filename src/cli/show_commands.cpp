// The commands that only read.
#include <unistd.h>

#include <csignal>
#include <map>

#include <boost/algorithm/string/join.hpp>

#include "base/files.h"
#include "cli/commands.h"
#include "cli/json_text.h"
#include "cli/service_text.h"
#include "cli/status_text.h"
#include "operator/url.h"
#include "spec/parse.h"
#include "spec/yaml_writer.h"

namespace muster::cli {
namespace {

using service::EncodeForUrl;

constexpr timespec kFollowPause{.tv_nsec = 200'000'000};

// Holds the signal back, for sigtimedwait.
sigset_t Block(int signal) {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return set;
}

std::string EventText(const api::Event& event) {
  const std::string message = event.app.empty() ? event.message : event.app + ": " + event.message;
  const std::string lines = Indented(message, "    ");
  return fmt::format("{}  {:7}  {:8}  {}  {}", LocalTime(event.time), OneLine(event.severity),
                     event.cluster.empty() ? "service" : OneLine(event.cluster),
                     OneLine(event.kind), lines.empty() ? "\n" : lines.substr(4));
}

std::vector<api::LogInfo> ListLogs(const Client& client, const LogsArguments& arguments) {
  std::string query;
  const auto filter = [&](std::string_view key, const std::optional<std::string>& value) {
    if (value)
      query += fmt::format("{}{}={}", query.empty() ? '?' : '&', key, EncodeForUrl(*value));
  };
  filter("app", arguments.app);
  filter("deployment", arguments.deployment);
  filter("replica", arguments.replica);
  filter("cluster", arguments.cluster);
  auto logs = api::Decode<api::Logs>(client.Get(MusterRoute("/logs" + query))).logs;
  // A worker's output goes to its driver already.
  if (!arguments.workers && !arguments.replica) {
    std::erase_if(logs, [](const api::LogInfo& log) { return log.kind == "worker"; });
  }
  return logs;
}

std::string LabelOf(const api::LogInfo& log) {
  if (log.kind == "worker") return fmt::format("[{}] ", log.replica_id);
  if (log.kind == "import" || log.kind == "policy") {
    return fmt::format("[{} {} {}] ", log.app, log.kind, log.replica_id);
  }
  return fmt::format("[{}/{} rank {} {}] ", log.app, log.deployment, log.rank, log.replica_id);
}

// Prints a log from where `query` says to its end, and returns the cursor of that.
std::string PrintLog(const Client& client, const api::LogInfo& log, std::string query) {
  const std::string label = OneLine(LabelOf(log));
  while (true) {
    const auto piece = api::Decode<api::LogText>(
        client.Get(MusterRoute("/logs/" + EncodeForUrl(log.replica_id) + "?" + query)));
    Print(Indented(piece.text, label));
    if (!piece.more) return piece.cursor;
    query = "cursor=" + EncodeForUrl(piece.cursor);
  }
}

// Prints what lies past `cursors`, which are by replica, and returns the new ones.
using Cursors = std::map<std::string, std::string>;
Cursors PrintNewLines(const Client& client, const LogsArguments& arguments, Cursors cursors) {
  Cursors reached;
  for (const api::LogInfo& log : ListLogs(client, arguments)) {
    const std::string& cursor = cursors[log.replica_id];
    const std::string query =
        arguments.tail ? fmt::format("tail={}", *arguments.tail) : "cursor=" + EncodeForUrl(cursor);
    try {
      reached[log.replica_id] = cursor == log.end ? cursor : PrintLog(client, log, query);
    } catch (const NotFound&) {
      continue;  // Its turn to be removed came after the listing.
    }
  }
  return reached;
}

}  // namespace

void ShowStatus(const Client& client, bool as_json) {
  Print(as_json ? PrettyJson(client.Get(MusterRoute("/status")))
                : StatusReport(client.Status(), Style::For(STDOUT_FILENO)));
}

void ShowConfig(const Client& client, std::optional<std::int64_t> revision) {
  const std::string route = revision ? fmt::format("/history/{}", *revision) : "/config";
  Print(spec::ToYaml(client.Get(MusterRoute(route))));
}

void ShowHistory(const Client& client, bool as_json) {
  if (as_json) return Print(PrettyJson(client.Get(MusterRoute("/history"))));
  std::vector<std::vector<std::string>> rows = {{"REVISION", "TIME", "CAUSE", "APPLICATIONS"}};
  for (const api::Revision& revision : client.History().revisions) {
    rows.push_back({std::to_string(revision.revision), LocalTime(revision.time), revision.cause,
                    boost::join(revision.applications, ", ")});
  }
  if (rows.size() > 1) rows.back().emplace_back("(in force)");
  Print(Table(rows));
}

void ShowEvents(const Client& client, bool as_json) {
  const std::string body = client.Get(MusterRoute("/events"));
  if (as_json) return Print(PrettyJson(body));
  for (const api::Event& event : api::Decode<api::Events>(body).events) Print(EventText(event));
}

void ShowLogs(const Client& client, const LogsArguments& arguments) {
  // A script that is about to stop its own Muster asks for a last look, so as to lose no line.
  const sigset_t last_look = Block(SIGUSR1);
  Cursors cursors = PrintNewLines(client, arguments, {});
  const bool filtered =
      arguments.app || arguments.deployment || arguments.replica || arguments.cluster;
  if (cursors.empty() && filtered && !arguments.follow) {
    throw Error("no log matches. `muster status` has the names of what runs");
  }
  LogsArguments onward = arguments;
  onward.tail.reset();
  while (onward.follow) {
    onward.follow = ::sigtimedwait(&last_look, nullptr, &kFollowPause) < 0;
    try {
      cursors = PrintNewLines(client, onward, cursors);
    } catch (const NotRunning&) {
      return;
    } catch (const Unavailable&) {
      continue;  // `muster run` is restarting.
    }
  }
}

void CheckOptions() {
  const auto checked = spec::ParseDeploymentOptions(ReadAll(STDIN_FILENO, "standard input"));
  Print(FindingsJson(checked.errors, checked.warnings) + '\n');
}

}  // namespace muster::cli
