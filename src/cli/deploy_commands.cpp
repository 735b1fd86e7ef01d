// `muster deploy` and `muster rollback`, which change the config and may wait for the result.
#include "cli/deploy_commands.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/target_options.h"
#include "cli/terminal.h"
#include "cli/waiting.h"

namespace muster::cli {
namespace {

api::Acknowledgement Submit(const Client& client, std::string_view route, std::string body) {
  auto reply =
      api::Decode<api::Acknowledgement>(client.Change("POST", MusterRoute(route), std::move(body)));
  for (const std::string& warning : reply.warnings) PrintNotice(Severity::kWarning, warning);
  return reply;
}

void Conclude(const Client& client, std::string_view what, const Release& release,
              const WaitArguments& arguments) {
  const bool wait = arguments.wait || arguments.timeout_s;
  Print(fmt::format("Accepted {} as revision {}.{}\n", what, release.revision,
                    wait ? "" : " `muster status` shows the progress."));
  if (wait) AwaitRelease(client, release, arguments.timeout_s.value_or(kDefaultWaitSeconds));
}

void RollBack(const Client& client, const api::RollbackRequest& request,
              const WaitArguments& wait) {
  Release release{.revision = Submit(client, "/rollback", api::Encode(request)).revision};
  api::Revision restored;
  for (const api::Revision& revision : client.History().revisions) {
    if (revision.revision <= release.revision) restored = revision;
  }
  release.apps = {restored.applications.begin(), restored.applications.end()};
  const bool changed = restored.revision == release.revision;
  Conclude(client, changed ? "the " + OneLine(restored.cause) : "the config in force again",
           release, wait);
}

void AddWaitOptions(Command& command, WaitArguments& arguments) {
  command.Add({"--wait", &arguments.wait, "Show progress until it runs; fail if it fails"});
  command.Add(
      {"--timeout", &arguments.timeout_s, "Wait, but no longer than this [600]", Value::kSeconds});
}

void AddDeploy(Command& root) {
  Command& deploy = root.AddCommand("deploy", "Make the running Muster match a config");
  auto& arguments = deploy.Own<DeployArguments>();
  AddTargetOptions(deploy, arguments.target, Presence::kRequired);
  AddWaitOptions(deploy, arguments.wait);
  deploy.Add({"--restart", &arguments.restart, "Replace the replicas even if nothing changed"});
  deploy.Add({"--only", &arguments.only, "Deploy this application, and leave all else as it is",
              Value::kApp, "APP"});
  deploy.notes =
      "Without --only, applications of earlier configs that this one leaves out are deleted.";
  deploy.examples = {"muster deploy config.yaml --wait", "muster deploy config.yaml --only chat",
                     "muster deploy model:app --restart     # after editing model.py"};
  deploy.CallsMuster([&](const Client& client) { Deploy(client, arguments); });
}

void AddRollback(Command& root) {
  Command& rollback = root.AddCommand("rollback", "Deploy an earlier revision again");
  auto& request = rollback.Own<api::RollbackRequest>();
  auto& wait = rollback.Own<WaitArguments>();
  rollback.Add({"REVISION", &request.revision, "From `muster history` [the one before]"});
  AddWaitOptions(rollback, wait);
  rollback.examples = {"muster rollback --wait", "muster rollback 3"};
  rollback.CallsMuster([&](const Client& client) { RollBack(client, request, wait); });
}

}  // namespace

PreparedDeploy PrepareDeploy(const DeployArguments& arguments) {
  TargetArguments target = arguments.target;
  if (!target.name && !arguments.only.empty() && !NamesFile(target.target)) {
    target.name = arguments.only.front();
  }
  const ConfigText text = ReadTarget(target);
  return {.request = {.config = text.text,
                      .source = text.source,
                      .folder = fs::current_path(),
                      .restart = arguments.restart,
                      .ray_alias = target.ray_alias,
                      .only = arguments.only},
          .config = LoadConfig(text, Warnings::kDrop).value};
}

void Deploy(const Client& client, const DeployArguments& arguments) {
  const auto [request, config] = PrepareDeploy(arguments);
  Release release{.revision = Submit(client, "/deploy", api::Encode(request)).revision};
  for (const spec::AppConfig& app : config.applications) release.apps.insert(app.name);
  if (!arguments.only.empty()) release.apps = {arguments.only.begin(), arguments.only.end()};
  Conclude(client, Count(release.apps.size(), "application"), release, arguments.wait);
}

void AddDeployCommands(Command& root) {
  AddDeploy(root);
  AddRollback(root);
}

}  // namespace muster::cli
