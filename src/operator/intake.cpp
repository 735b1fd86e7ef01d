#include "operator/intake.h"

#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "operator/module_check.h"
#include "operator/source_tree.h"
#include "spec/address.h"
#include "spec/environment.h"

namespace muster::service {
namespace {

// Addresses stay as they are. The last link stays too, since a module is imported by its name.
std::string Absolute(const std::string& source, const fs::path& base) {
  if (source.find("://") != std::string::npos) return source;
  fs::path joined = base / source;
  if (!joined.has_filename()) joined = joined.parent_path();
  const bool is_named = joined.filename() != "." && joined.filename() != "..";
  std::error_code unresolvable;
  const fs::path real = is_named
                            ? fs::canonical(joined.parent_path(), unresolvable) / joined.filename()
                            : fs::canonical(joined, unresolvable);
  return unresolvable ? joined.lexically_normal() : real;
}

// Takes each source once, so that the applications of one config get the same version of it.
class Snapshots {
 public:
  Snapshots(const CodeStore& store, fs::path base, std::stop_token stop)
      : store_(store), base_(std::move(base)), stop_(std::move(stop)) {}

  void Take(Intake& app) {
    spec::AppConfig& config = app.config;
    std::string& source = config.archive.empty() ? config.working_dir : config.archive;
    if (!source.empty()) {
      source = Absolute(source, base_);
      app.code.working_dir = DigestOf({Role::kWorkingDir, source, config.excludes}, app.problem);
    }
    for (const std::string& module : spec::ModulesOf(config)) {
      app.code.py_modules.push_back(
          DigestOf({Role::kModule, Absolute(module, base_)}, app.problem));
    }
    // So that what `muster config` prints means the same in any folder.
    spec::RespellSources(config, [&](const std::string& text) { return Absolute(text, base_); });
  }

 private:
  enum class Role : bool { kWorkingDir, kModule };

  struct Source {
    Role role;
    std::string location;
    std::vector<std::string> excludes;

    auto operator<=>(const Source&) const = default;
  };

  struct Outcome {
    std::string digest;
    std::string problem;
  };

  // `problem` keeps the first that it is given.
  std::string DigestOf(const Source& source, std::string& problem) {
    auto [taken, is_new] = taken_.try_emplace(source);
    if (is_new) taken->second = Add(source);
    if (problem.empty()) problem = taken->second.problem;
    return taken->second.digest;
  }

  [[nodiscard]] Outcome Add(const Source& source) const {
    const std::string path = spec::PathOfFileAddress(source.location).value_or(source.location);
    const bool is_module = source.role == Role::kModule;
    try {
      if (spec::IsArchive(path)) return {store_.AddArchive(path, source.excludes, stop_)};
      if (is_module) return {store_.AddModule(path, stop_)};
      return {store_.AddFolder(path, source.excludes, stop_)};
    } catch (const BadSource& error) {
      return {.problem = fmt::format("Cannot use the {} {}: {}.",
                                     is_module ? "py_modules item" : "working_dir",
                                     spec::WithoutSecrets(source.location), error.what())};
    }
  }

  const CodeStore& store_;
  fs::path base_;
  std::stop_token stop_;
  std::map<Source, Outcome> taken_;
};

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
                      .target_capacity = request.config.target_capacity,
                      .service = request.config.service,
                      .cluster = request.config.cluster,
                      .submitted = request.config.submitted,
                      .restart = request.restart,
                      .partial = request.partial};
  Snapshots snapshots(code_store, surroundings.app_dir / request.folder, stop);
  for (const spec::AppConfig& config : request.config.applications) {
    Intake& app = change.apps.emplace_back(Intake{.config = config,
                                                  .code = {.import_path = config.import_path,
                                                           .args = config.args,
                                                           .env_vars = config.env_vars,
                                                           .setup = config.setup,
                                                           .ray_alias = config.ray_alias}});
    if (!config.import_path.empty()) app.code.python = surroundings.python;
    if (config.working_dir.empty() && config.archive.empty()) {
      app.code.app_dir = surroundings.app_dir;
    }
    snapshots.Take(app);
  }
  if (request.refuse_missing_modules)
    RefuseMissingModules(change.apps, request.config.cluster, code_store);
  return change;
}

Intake TakeIn(const PickleRequest& request, const CodeStore& code_store) {
  return {.config = request.config,
          .code = {.pickle = code_store.AddPickle(request.pickle),
                   .app_dir = request.surroundings.app_dir,
                   .python = request.surroundings.python}};
}

}  // namespace muster::service
