// The commands that only read.
#include <unistd.h>

#include <csignal>
#include <map>

#include <fmt/chrono.h>

#include "base/files.h"
#include "cli/commands.h"
#include "cli/json_text.h"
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
  return fmt::format("{:%F %T}  {:7}  {}  {}", fmt::localtime(static_cast<std::time_t>(event.time)),
                     OneLine(event.severity), OneLine(event.kind),
                     lines.empty() ? "\n" : lines.substr(4));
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
  return api::Decode<api::Logs>(client.Get(MusterRoute("/logs" + query))).logs;
}

// Prints a log from where `query` says to its end, and returns the cursor of that.
std::string PrintLog(const Client& client, const api::LogInfo& log, std::string query) {
  const std::string label =
      OneLine(log.kind == "import" ? fmt::format("[{} import {}] ", log.app, log.replica_id)
                                   : fmt::format("[{}/{} rank {} {}] ", log.app, log.deployment,
                                                 log.rank, log.replica_id));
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

void ShowConfig(const Client& client) { Print(spec::ToYaml(client.Get(MusterRoute("/config")))); }

void ShowEvents(const Client& client, bool as_json) {
  const std::string body = client.Get(MusterRoute("/events"));
  if (as_json) return Print(PrettyJson(body));
  for (const api::Event& event : api::Decode<api::Events>(body).events) Print(EventText(event));
}

void ShowLogs(const Client& client, const LogsArguments& arguments) {
  // A script that is about to stop its own Muster asks for a last look, so as to lose no line.
  const sigset_t last_look = Block(SIGUSR1);
  Cursors cursors = PrintNewLines(client, arguments, {});
  const bool filtered = arguments.app || arguments.deployment || arguments.replica;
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
