#include "cli/following.h"

#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "operator/url.h"

namespace muster::cli {
namespace {

// How long nothing may listen before the service counts as stopped. A Service refuses connections
// for as long as it takes to replace the operator's Pod.
constexpr std::chrono::seconds kLocalAbsence{5};
constexpr std::chrono::seconds kPodAbsence{600};

// As after `| head`, which a write would reveal only with the next line.
bool ReaderHasLeft() {
  pollfd output{.fd = STDOUT_FILENO};
  return ::poll(&output, 1, 0) > 0;
}

std::chrono::seconds LongestAbsence(const Client& client) {
  try {
    return client.Status().resource.empty() ? kLocalAbsence : kPodAbsence;
  } catch (const Unavailable&) {
    return kLocalAbsence;
  }
}

}  // namespace

void AddWatchOptions(Command& command, WatchArguments& arguments) {
  command.Add({"APP", &arguments.app, "Only this application", Value::kApp});
  command.Add({"--deployment", &arguments.deployment, "Only this deployment", Value::kDeployment});
  command.Add({"--rank", &arguments.rank, "Only this rank", Value::kCount});
  command.Add({"--replica", &arguments.replica, "Only this replica", Value::kText, "ID"});
  command.Add({"--cluster", &arguments.cluster, "Only this cluster", Value::kText, "ID"});
  command.Add({"-f,--follow", &arguments.follow, "Go on printing what is new"});
  command.Add({"--json", &arguments.json, "Print JSON; with --follow, one object a line"});
}

std::string FilterQuery(const WatchArguments& arguments) {
  std::string query;
  const auto add = [&](std::string_view key, const std::optional<std::string>& value) {
    if (value) query += fmt::format("{}={}&", key, service::EncodeForUrl(*value));
  };
  add("app", arguments.app);
  add("deployment", arguments.deployment);
  if (arguments.rank) add("rank", std::to_string(*arguments.rank));
  add("replica", arguments.replica);
  add("cluster", arguments.cluster);
  add("request_id", arguments.request_id);
  return query;
}

void Follow(const Client& client, const std::function<void()>& look) {
  using Clock = std::chrono::steady_clock;
  look();
  const std::chrono::seconds longest_absence = LongestAbsence(client);
  Clock::time_point last_seen = Clock::now();
  while (!ReaderHasLeft()) {
    std::this_thread::sleep_for(kFollowPause);
    try {
      look();
    } catch (const NotRunning&) {
      if (Clock::now() - last_seen > longest_absence) return;
      continue;
    } catch (const Unavailable&) {
      // The operator is restarting.
    }
    last_seen = Clock::now();
  }
}

}  // namespace muster::cli
