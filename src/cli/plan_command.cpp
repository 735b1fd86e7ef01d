// `muster plan`, which asks what a change would do.
#include <algorithm>
#include <charconv>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/deploy_commands.h"
#include "cli/json_text.h"
#include "cli/plan_text.h"
#include "cli/target_options.h"
#include "cli/terminal.h"
#include "cli/trial_import.h"
#include "operator/api_requests.h"

namespace muster::cli {
namespace {

struct PlanArguments {
  DeployArguments deploy;
  bool no_import = false;
  std::optional<std::string> drain;
  std::optional<double> deadline_s;
  bool rollback = false;  // The target is then a revision.
};

api::Plan AskForPlan(const Client& client, const api::PlanRequest& request) {
  return api::Decode<api::Plan>(
      client.Change("POST", MusterRoute("/plan"), api::EncodePlanRequest(request)));
}

// Only the service knows whose code has changed, so a first plan says what to import.
api::Plan PlanDeploy(const Client& client, const PlanArguments& arguments) {
  auto [request, config] = PrepareDeploy(arguments.deploy);
  api::Plan plan = AskForPlan(client, api::DeployPlanRequest{request});
  if (plan.unimported.empty() || arguments.no_import) return plan;

  service::Narrow(request, config);
  const auto [descriptions, failures] = TryImports(config, plan.unimported);
  if (!descriptions.empty())
    plan = AskForPlan(client, api::DeployPlanRequest{request, descriptions});
  plan.warnings.insert(plan.warnings.begin(), failures.begin(), failures.end());
  return plan;
}

std::optional<std::int64_t> RevisionIn(const std::string& word) {
  if (word.empty()) return std::nullopt;
  std::int64_t revision = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), revision);
  if (error == std::errc() && end == word.data() + word.size()) return revision;
  throw CodedError(ExitCode::kUsage,
                   "--rollback takes a revision from `muster history`, or nothing");
}

api::Plan PlanOf(const Client& client, const PlanArguments& arguments) {
  const DeployArguments& deploy = arguments.deploy;
  const std::string& target = deploy.target.target;
  if (arguments.rollback && (deploy.restart || !deploy.only.empty())) {
    throw CodedError(ExitCode::kUsage, "--restart and --only do not go with --rollback");
  }
  if (arguments.rollback) return AskForPlan(client, api::RollbackPlanRequest{RevisionIn(target)});
  if (arguments.drain) {
    return AskForPlan(client, api::DrainPlanRequest{*arguments.drain, arguments.deadline_s});
  }
  if (target.empty()) {
    throw CodedError(ExitCode::kUsage, "name a config to plan, or give --drain NODE or --rollback");
  }
  return PlanDeploy(client, arguments);
}

void ShowPlan(const api::Plan& plan, bool as_json) {
  if (as_json) return Print(PrettyJson(api::Encode(plan)));
  Print(PlanText(plan));
  for (const std::string& warning : plan.warnings) PrintNotice(Severity::kWarning, warning);
}

}  // namespace

void AddPlanCommand(Command& root) {
  Command& plan = root.AddCommand("plan", "Show what a deploy, a drain or a rollback would do");
  auto& arguments = plan.Own<PlanArguments>();
  AddTargetOptions(plan, arguments.deploy.target, Presence::kOptional,
                   "What deploy takes; or with --rollback, a revision [the one before]");
  plan.Add({.names = "--restart",
            .into = &arguments.deploy.restart,
            .help = "As for deploy",
            .needs = "TARGET"});
  plan.Add({.names = "--only",
            .into = &arguments.deploy.only,
            .help = "As for deploy",
            .value = Value::kApp,
            .needs = "TARGET"});
  plan.Add({"--no-import", &arguments.no_import, "Do not import changed code; guess instead"});
  plan.Add({.names = "--drain",
            .into = &arguments.drain,
            .help = "Plan to drain this node",
            .value = Value::kNode,
            .excludes = "TARGET"});
  plan.Add({.names = "--deadline",
            .into = &arguments.deadline_s,
            .help = "As for node drain",
            .value = Value::kSeconds,
            .needs = "--drain"});
  plan.Add({.names = "--rollback",
            .into = &arguments.rollback,
            .help = "Plan a rollback",
            .excludes = "--drain"});
  const bool& json = plan.AddJsonFlag();
  plan.notes = "It changes nothing. Python code that is new or changed is imported here.";
  plan.examples = {"muster plan config.yaml", "muster plan --drain gpu-2",
                   "muster plan --rollback 3"};
  plan.CallsMuster([&](const Client& client) { ShowPlan(PlanOf(client, arguments), json); });
}

}  // namespace muster::cli
