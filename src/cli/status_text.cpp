#include "cli/status_text.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "cli/service_text.h"
#include "net/sockets.h"

namespace muster::cli {
namespace {

bool Serves(const api::Replica& replica) {
  return replica.state == "RUNNING" || replica.state == "UPDATING" ||
         replica.state == "PENDING_MIGRATION";
}

bool Says(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string NumberOrDash(const std::optional<int>& number) {
  return number ? std::to_string(*number) : "-";
}

// A lack of room is explained once, in the deployment's message.
std::string RemarkOn(const api::Replica& replica, const api::Deployment& deployment) {
  const bool explained = !replica.waiting.empty() && Says(deployment.message, replica.waiting);
  const char* separator = replica.outdated && !replica.waiting.empty() ? "; " : "";
  return fmt::format("{}{}{}", replica.outdated ? "outdated" : "", separator,
                     explained ? "waits, as above" : replica.waiting);
}

std::string ReplicaTable(const api::Deployment& deployment) {
  const std::vector<api::Replica>& replicas = deployment.replicas;
  if (replicas.empty()) return "";
  std::vector<std::vector<std::string>> rows = {
      {"RANK", "REPLICA", "STATE", "NODE", "EPOCH", "PID"}};
  const bool gangs = std::ranges::any_of(
      replicas, [](const api::Replica& replica) { return replica.gang_id.has_value(); });
  if (gangs) rows.back().insert(rows.back().end(), {"GANG", "GANG RANK"});
  for (const api::Replica& replica : replicas) {
    rows.push_back({std::to_string(replica.rank), replica.replica_id, replica.state,
                    replica.node.value_or("-"), std::to_string(replica.epoch),
                    NumberOrDash(replica.pid)});
    std::vector<std::string>& row = rows.back();
    if (gangs)
      row.insert(row.end(), {replica.gang_id.value_or("-"), NumberOrDash(replica.gang_rank)});
    row.push_back(RemarkOn(replica, deployment));
  }
  return Table(rows, "    ");
}

std::string LoadLine(const api::Deployment& deployment) {
  if (!deployment.load) return "";
  return fmt::format("    Autoscaling on a load of {:.1f} ongoing requests.\n", *deployment.load);
}

std::string UrlOf(const api::HttpAddress& http) {
  return fmt::format("{}://{}{}", http.tls ? "https" : "http",
                     net::ToString({.host = http.host, .port = http.port}), http.root_path);
}

std::string AppsReport(const api::Cluster& cluster, const api::HttpAddress& http,
                       const Style& style) {
  if (cluster.applications.empty() && cluster.controller_error.empty())
    return "\nNo applications.\n";
  std::string report;
  for (const auto& [name, app] : cluster.applications) {
    report += '\n' + AppHeadline(name, app, http, style) + Indented(OwnMessage(app), "  ");
    for (const auto& [deployment_name, deployment] : app.deployments) {
      report += "  " + DeploymentHeadline(deployment_name, deployment, style) +
                Indented(OwnMessage(deployment, app), "    ") + LoadLine(deployment) +
                ReplicaTable(deployment);
    }
  }
  return report;
}

}  // namespace

std::string AppHeadline(const std::string& name, const api::Application& app,
                        const api::HttpAddress& http, const Style& style) {
  std::string line = OneLine(name) + ": " + style.Status(app.status);
  if (app.status == "RUNNING" && app.route_prefix) {
    line += " at " + OneLine(UrlOf(http) + *app.route_prefix);
  }
  return line + '\n';
}

std::string DeploymentHeadline(const std::string& name, const api::Deployment& deployment,
                               const Style& style) {
  int ready = 0;
  int outdated = 0;
  for (const api::Replica& replica : deployment.replicas) {
    if (Serves(replica)) ++(replica.outdated ? outdated : ready);
  }
  if (deployment.target_num_replicas == 0 && ready + outdated == 0) {
    return fmt::format("{}: {}, scaled to zero\n", OneLine(name), style.Status(deployment.status));
  }
  return fmt::format("{}: {}, {} of {} ready{}\n", OneLine(name), style.Status(deployment.status),
                     ready, Count(deployment.target_num_replicas, "replica"),
                     outdated > 0 ? fmt::format(", {} outdated still serving", outdated) : "");
}

std::string WaitingLines(const api::Deployment& deployment) {
  std::map<std::string, std::size_t> reasons;
  for (const api::Replica& replica : deployment.replicas) {
    if (!Says(deployment.message, replica.waiting)) ++reasons[replica.waiting];
  }
  std::string lines;
  for (const auto& [reason, count] : reasons) {
    lines += fmt::format("{}: {}\n", Count(count, "replica"), reason);
  }
  return lines;
}

std::string OwnMessage(const api::Application& app) {
  const bool repeats = std::ranges::any_of(
      app.deployments, [&](const auto& entry) { return Says(entry.second.message, app.message); });
  return repeats ? "" : app.message;
}

std::string OwnMessage(const api::Deployment& deployment, const api::Application& app) {
  return Says(OwnMessage(app), deployment.message) ? "" : deployment.message;
}

std::string StatusReport(const api::Status& status, const Style& style) {
  std::string report =
      fmt::format("Muster on {} (revision {})\n", OneLine(UrlOf(status.http)), status.revision);
  if (status.http.grpc_port) report += fmt::format("gRPC on port {}\n", *status.http.grpc_port);
  if (status.target_capacity) {
    report += fmt::format("Target capacity: {}%\n", *status.target_capacity);
  }
  report += ConditionLines(status);
  for (const api::Cluster& cluster : status.clusters) {
    report += '\n' + ClusterHeadline(cluster) + ClusterNotes(cluster);
    if (IsInService(cluster)) {
      report += AppsReport(cluster, status.http, style);
    }
  }
  return report + SwitchLines(status);
}

}  // namespace muster::cli
