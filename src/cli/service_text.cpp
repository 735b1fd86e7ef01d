#include "cli/service_text.h"

#include <algorithm>

#include <fmt/chrono.h>

#include "cli/terminal.h"

namespace muster::cli {
namespace {

std::string TimerLine(const api::HealthTimer& timer) {
  const std::string subject =
      timer.application ? fmt::format("Application '{}' has been unhealthy", *timer.application)
                        : "The controller has been unreachable";
  return fmt::format("{} for {:.0f} s of the {} s allowed{}.\n", subject, timer.elapsed_s,
                     timer.limit_s, timer.paused ? " (the timer is paused)" : "");
}

std::string ConditionLine(const api::Condition& condition) {
  std::string line = (condition.holds ? "" : "Not ") + condition.type;
  if (!condition.message.empty()) line += ": " + condition.message;
  return Indented(line, "    ").substr(2);
}

}  // namespace

bool IsInService(const api::Cluster& cluster) {
  return cluster.role == "active" || cluster.role == "pending";
}

const api::Cluster* ClusterWithLatestConfig(const api::Status& status) {
  const auto found = std::ranges::find(status.clusters, true, &api::Cluster::has_latest_config);
  return found == status.clusters.end() ? nullptr : &*found;
}

const api::Condition* Holding(const api::Status& status, std::string_view type) {
  const auto found = std::ranges::find(status.conditions, type, &api::Condition::type);
  return found != status.conditions.end() && found->holds ? &*found : nullptr;
}

std::string ClusterHeadline(const api::Cluster& cluster) {
  std::string line = fmt::format("Cluster {}: {}", cluster.id, cluster.role);
  if (cluster.role == "pending") line += fmt::format(" ({})", cluster.purpose);
  if (IsInService(cluster)) {
    line += fmt::format(", {}% of traffic", cluster.traffic_percent);
    if (cluster.capacity_percent != 100) {
      line += fmt::format(" at {}% capacity", cluster.capacity_percent);
    }
  }
  return OneLine(line) + '\n';
}

std::string ClusterNotes(const api::Cluster& cluster) {
  const bool told_below =
      IsInService(cluster) && std::ranges::any_of(cluster.applications, [](const auto& app) {
        return app.second.status != "RUNNING";
      });
  std::string notes = told_below ? "" : Indented(cluster.message, "");
  for (const api::HealthTimer& timer : cluster.timers) notes += TimerLine(timer);
  if (!cluster.controller_error.empty()) {
    notes += fmt::format("What follows may be out of date: {}\n", cluster.controller_error);
  }
  return Indented(notes, "  ");
}

std::string ConditionLines(const api::Status& status) {
  std::string lines;
  for (const api::Condition& condition : status.conditions) {
    if (condition.holds || condition.type == "Ready") lines += ConditionLine(condition);
  }
  if (status.failover_attempts > 0) {
    lines += fmt::format("  Failover attempts: {} of {}\n", status.failover_attempts,
                         status.max_failover_attempts);
  }
  return lines.empty() ? "" : "Conditions:\n" + lines;
}

std::string SwitchLines(const api::Status& status) {
  std::vector<std::vector<std::string>> rows = {{"TIME", "SWITCH", "FROM", "TO", "REASON"}};
  for (const api::Switch& change : status.switches) {
    rows.push_back({LocalTime(change.time), change.kind, change.from.empty() ? "-" : change.from,
                    change.to.empty() ? "-" : change.to, change.reason});
  }
  const bool only_started = std::ranges::all_of(
      status.switches, [](const api::Switch& change) { return change.kind == "start"; });
  return only_started ? "" : '\n' + Table(rows);
}

std::string LocalTime(double time) {
  return fmt::format("{:%F %T}", fmt::localtime(static_cast<std::time_t>(time)));
}

}  // namespace muster::cli
