#include "operator/intake.h"

#include <cstdlib>

#include <fmt/core.h>

#include "base/json.h"
#include "operator/module_check.h"
#include "operator/source_tree.h"

namespace muster::service {
namespace {

// In what `muster config` prints too, which then means the same in any folder.
void MakeWorkingDirAbsolute(spec::AppConfig& app, const fs::path& base) {
  std::error_code unresolvable;
  const fs::path joined = base / app.working_dir;
  const fs::path real = fs::canonical(joined, unresolvable);
  app.working_dir = unresolvable ? joined.lexically_normal() : real;
  // Edited as text, since a JSON library would round large integers. Sorted keys put it last.
  constexpr std::string_view kKey = R"("working_dir":)";
  const std::size_t key = app.submitted.rfind(kKey);
  Require(key != std::string::npos, "a working_dir is among the submitted keys");
  app.submitted.replace(key + kKey.size(), std::string::npos, Dump(app.working_dir) + "}}");
}

}  // namespace

Surroundings OwnSurroundings() {
  const char* chosen = std::getenv("MUSTER_PYTHON");
  const fs::path python = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  // Links are left alone: a virtual environment's interpreter is one.
  return {.app_dir = fs::current_path(),
          .python = python.has_parent_path() ? fs::absolute(python) : python};
}

ConfigChange TakeIn(const ConfigRequest& request, const Surroundings& surroundings,
                    const CodeStore& code_store, const std::stop_token& stop) {
  ConfigChange change{.http = request.config.http,
                      .restart = request.restart,
                      .target_capacity = request.config.target_capacity,
                      .submitted = request.config.submitted};
  for (const spec::AppConfig& config : request.config.applications) {
    Intake& app = change.apps.emplace_back(Intake{
        .config = config,
        .code = {
            .import_path = config.import_path, .args = config.args, .env_vars = config.env_vars}});
    if (!config.import_path.empty()) app.code.python = surroundings.python;
    if (config.working_dir.empty()) {
      app.code.app_dir = surroundings.app_dir;
      continue;
    }
    MakeWorkingDirAbsolute(app.config, surroundings.app_dir / request.folder);
    try {
      app.code.working_dir = code_store.AddFolder(app.config.working_dir, config.excludes, stop);
    } catch (const BadSource& error) {
      app.problem =
          fmt::format("Cannot use the working_dir {}: {}.", app.config.working_dir, error.what());
    }
  }
  if (request.refuse_missing_modules) RefuseMissingModules(change.apps);
  return change;
}

Intake TakeIn(const PickleRequest& request, const CodeStore& code_store) {
  return {.config = request.config,
          .code = {.pickle = code_store.AddPickle(request.pickle),
                   .app_dir = request.surroundings.app_dir,
                   .python = request.surroundings.python}};
}

}  // namespace muster::service
