#include "cli/trial_import.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/json.h"
#include "cli/passing_store.h"
#include "cli/python_tool.h"
#include "operator/intake.h"
#include "runner/environment.h"
#include "runner/python_setup.h"
#include "spec/findings.h"

namespace muster::cli {
namespace {

struct DescribeRequest {
  std::string folder;
  std::string import_path;
  std::string args;
};
MUSTER_FIELDS(DescribeRequest, folder, import_path, args)

struct DescribeAnswer {
  std::string description;
  std::string failure;
};
MUSTER_FIELDS(DescribeAnswer, description, failure)

// As a runner would start it, but with no way to reach the service.
Interpreter InterpreterFor(const spec::Code& code, const PassingStore& store) {
  protocol::Orders orders{.job = protocol::Job::kImport, .launch = {.code = code}};
  orders.launch.code.setup.packages.reset();
  runner::Program program{
      .arguments = {code.python},
      .environment = runner::BuildEnvironment(CurrentEnvironment(), {}, orders)};
  runner::SetUpPython(orders.launch, store.layout(), program);
  return {code.setup.executable.empty() ? std::vector{code.python} : code.setup.executable,
          std::move(program.environment)};
}

// Throws Error if it fails.
std::string Describe(const spec::AppConfig& config, const spec::ClusterConfig& cluster,
                     const std::string& app_dir) {
  const PassingStore store;
  const service::ConfigRequest request{.config = {.applications = {config}}};
  service::Intake app = TakeIn(request, service::OwnSurroundings(), store.get(), {}).apps.front();
  if (!app.problem.empty()) throw Error(app.problem);
  spec::Code& code = app.code;
  code.env_vars.insert(cluster.env_vars.begin(), cluster.env_vars.end());
  const DescribeRequest asked{
      .folder = code.working_dir.empty() ? app_dir : store.get().PathOf(code.working_dir).string(),
      .import_path = code.import_path,
      .args = code.args};
  auto answer = FromJson<DescribeAnswer>(
      RunPythonTool("describe", ToJson(asked), InterpreterFor(code, store)));
  if (!answer.failure.empty()) throw Error(answer.failure);
  return std::move(answer.description);
}

}  // namespace

TrialImports TryImports(const spec::ServeConfig& config,
                        const std::vector<service::api::UnimportedApp>& wanted) {
  TrialImports imports;
  for (const auto& [name, app_dir] : wanted) {
    const auto app = std::ranges::find(config.applications, name, &spec::AppConfig::name);
    if (app == config.applications.end()) continue;
    try {
      imports.descriptions.emplace(name, Describe(*app, config.cluster, app_dir));
    } catch (const Error& error) {
      imports.failures.push_back(
          fmt::format("Application {} could not be imported here, {}: {}", spec::Quote(name),
                      app->setup.packages ? "without the packages that a deploy would install"
                                          : "so a deploy may well fail",
                      error.what()));
    }
  }
  return imports;
}

}  // namespace muster::cli
