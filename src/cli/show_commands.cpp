// The commands that print the service's status, config and history, and Muster's version.
#include <unistd.h>

#include <boost/algorithm/string/join.hpp>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/json_text.h"
#include "cli/service_text.h"
#include "cli/status_text.h"
#include "spec/yaml_writer.h"

namespace muster::cli {
namespace {

// Empty if it is ready and every application runs.
std::string WhyUnhealthy(const api::Status& status) {
  for (const api::Cluster& cluster : status.clusters) {
    if (cluster.role == "active" && !cluster.controller_error.empty()) {
      return cluster.controller_error;
    }
  }
  for (const auto& [name, app] : status.applications) {
    if (app.status != "RUNNING") return fmt::format("application '{}' is {}", name, app.status);
  }
  return Holding(status, "Ready") == nullptr ? "the service is not ready" : "";
}

void ShowStatus(const Client& client, bool as_json, bool check) {
  const std::string body = client.Get(MusterRoute("/status"));
  const auto status = api::Decode<api::Status>(body);
  Print(as_json ? PrettyJson(body) : StatusReport(status, Style::For(STDOUT_FILENO)));
  const std::string trouble = check ? WhyUnhealthy(status) : "";
  if (!trouble.empty()) throw CodedError(ExitCode::kUnhealthy, trouble);
}

void ShowConfig(const Client& client, std::optional<std::int64_t> revision, bool as_json) {
  const std::string body =
      client.Get(MusterRoute(revision ? fmt::format("/history/{}", *revision) : "/config"));
  Print(as_json ? PrettyJson(body) : spec::ToYaml(body));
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

void AddStatus(Command& root) {
  Command& status = root.AddCommand("status", "Show clusters, applications and replicas");
  const bool& as_json = status.AddJsonFlag();
  auto& check = status.Own<bool>();
  status.Add({"--check", &check, "Exit with 7 unless it is ready and every application runs"});
  status.examples = {"muster status", "muster status --check > /dev/null && echo healthy"};
  status.CallsMuster([&](const Client& client) { ShowStatus(client, as_json, check); });
}

void AddConfig(Command& root) {
  Command& config = root.AddCommand("config", "Print the deployed config as YAML");
  const bool& as_json = config.AddJsonFlag();
  auto& revision = config.Own<std::optional<std::int64_t>>();
  config.Add({"--revision", &revision, "That of an entry of `muster history`", Value::kText, "N"});
  config.examples = {"muster config > config.yaml", "muster config --revision 3 --json"};
  config.CallsMuster([&](const Client& client) { ShowConfig(client, revision, as_json); });
}

void AddHistory(Command& root) {
  Command& history = root.AddCommand("history", "List the revisions that a rollback can return to");
  const bool& as_json = history.AddJsonFlag();
  history.examples = {"muster history"};
  history.CallsMuster([&](const Client& client) { ShowHistory(client, as_json); });
}

}  // namespace

void AddShowCommands(Command& root) {
  AddStatus(root);
  AddConfig(root);
  AddHistory(root);
}

void AddVersionCommand(Command& root) {
  Command& version = root.AddCommand("version", "Print the version of this program");
  const bool& as_json = version.AddJsonFlag();
  version.examples = {"muster version --json"};
  version.Does([&] {
    Print(as_json ? PrettyJson(fmt::format(R"({{"version": "{}"}})", Version()))
                  : fmt::format("muster {}\n", Version()));
  });
}

}  // namespace muster::cli
