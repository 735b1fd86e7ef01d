#include "operator/intake.h"

#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/json.h"
#include "operator/module_check.h"
#include "operator/source_tree.h"
#include "spec/address.h"

namespace muster::service {
namespace {

// In what `muster config` prints too, which then means the same in any folder.
void MakeAbsolute(std::string& path, spec::AppConfig& app, const fs::path& base) {
  std::error_code unresolvable;
  const fs::path joined = base / path;
  const fs::path real = fs::canonical(joined, unresolvable);
  path = unresolvable ? joined.lexically_normal() : real;
  // Edited as text, since a JSON library would round large integers. Sorted keys put it last.
  constexpr std::string_view kKey = R"("working_dir":)";
  const std::size_t key = app.submitted.rfind(kKey);
  Require(key != std::string::npos, "a working_dir is among the submitted keys");
  app.submitted.replace(key + kKey.size(), std::string::npos, Dump(path) + "}}");
}

// Takes each working_dir once, so that the applications of one config get the same version of it.
class Snapshots {
 public:
  Snapshots(const CodeStore& store, fs::path base, std::stop_token stop)
      : store_(store), base_(std::move(base)), stop_(std::move(stop)) {}

  void Take(Intake& app) {
    spec::AppConfig& config = app.config;
    std::string& source = config.archive.empty() ? config.working_dir : config.archive;
    if (source.find("://") == std::string::npos || config.archive.empty())
      MakeAbsolute(source, config, base_);
    auto [taken, is_new] = taken_.try_emplace({source, config.excludes});
    if (is_new) taken->second = Add(config, source);
    app.code.working_dir = taken->second.digest;
    app.problem = taken->second.problem;
  }

 private:
  struct Outcome {
    std::string digest;
    std::string problem;
  };

  [[nodiscard]] Outcome Add(const spec::AppConfig& config, const std::string& source) const {
    try {
      if (config.archive.empty()) return {store_.AddFolder(source, config.excludes, stop_)};
      return {store_.AddArchive(spec::PathOfFileAddress(source).value_or(source), config.excludes,
                                stop_)};
    } catch (const BadSource& error) {
      return {.problem = fmt::format("Cannot use the working_dir {}: {}.",
                                     spec::WithoutSecrets(source), error.what())};
    }
  }

  const CodeStore& store_;
  fs::path base_;
  std::stop_token stop_;
  std::map<std::pair<std::string, std::vector<std::string>>, Outcome> taken_;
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
                      .restart = request.restart};
  Snapshots snapshots(code_store, surroundings.app_dir / request.folder, stop);
  for (const spec::AppConfig& config : request.config.applications) {
    Intake& app = change.apps.emplace_back(Intake{
        .config = config,
        .code = {
            .import_path = config.import_path, .args = config.args, .env_vars = config.env_vars}});
    if (!config.import_path.empty()) app.code.python = surroundings.python;
    if (config.working_dir.empty() && config.archive.empty()) {
      app.code.app_dir = surroundings.app_dir;
    } else {
      snapshots.Take(app);
    }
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
