#include "operator/module_check.h"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include <fmt/format.h>

#include "base/files.h"
#include "base/process.h"
#include "service/refusal.h"
#include "spec/address.h"

namespace muster::service {
namespace {

constexpr int kMissingStatus = 3;  // As muster/_find_module.py exits.
constexpr int kPatienceMs = 10'000;

bool IsMissing(const std::string& python, const std::string& folder, const std::string& module) {
  Environment environment = CurrentEnvironment();
  environment.erase("MUSTER_TOKEN");
  const Process finder = HeldProcess({.program = python,
                                      .arguments = {"-m", "muster._find_module", folder},
                                      .environment = std::move(environment)})
                             .Release(module);
  pollfd ended{.fd = finder.exit_fd(), .events = POLLIN};
  if (TEMP_FAILURE_RETRY(::poll(&ended, 1, kPatienceMs)) == 0) finder.Signal(SIGKILL);
  return finder.Reap() == DescribeWaitStatus(W_EXITCODE(kMissingStatus, 0));
}

// Variables such as PYTHONPATH move the search, and only the import step expands them.
bool CanTell(const Intake& app, const spec::ClusterConfig& cluster) {
  const auto steers_python = [](const auto& entry) { return entry.first.starts_with("PYTHON"); };
  const spec::Code& code = app.code;
  const bool brings_modules = code.setup.packages || !code.setup.executable.empty() ||
                              !code.py_modules.empty() || code.ray_alias;
  return fs::path(code.python).is_absolute() && app.problem.empty() && !brings_modules &&
         std::ranges::none_of(code.env_vars, steers_python) &&
         std::ranges::none_of(cluster.env_vars, steers_python);
}

}  // namespace

void RefuseMissingModules(const std::vector<Intake>& apps, const spec::ClusterConfig& cluster,
                          const CodeStore& code_store) {
  std::vector<std::string> faults;
  for (const Intake& app : apps) {
    const spec::AppConfig& config = app.config;
    const std::string module = config.import_path.substr(0, config.import_path.find_first_of(".:"));
    if (module.empty() || !CanTell(app, cluster)) continue;
    std::string folder = config.working_dir.empty() ? app.code.app_dir : config.working_dir;
    if (!config.archive.empty()) folder = code_store.PathOf(app.code.working_dir);
    if (!IsMissing(app.code.python, folder, module)) continue;
    const std::string place =
        config.archive.empty() ? folder : spec::WithoutSecrets(config.archive);
    faults.push_back(
        spec::At(config.origin, fmt::format("there is no module '{}' in {}, or installed for {}",
                                            module, place, app.code.python)));
  }
  if (!faults.empty())
    throw Refusal(Refusal::Kind::kInvalid, fmt::to_string(fmt::join(faults, "\n")));
}

}  // namespace muster::service
