#include "sim/app_model.h"

#include <boost/describe/enum_to_string.hpp>
#include <fmt/core.h>

namespace muster::sim {
namespace {

std::optional<spec::JsonText> ConfigText(std::optional<int> config) {
  if (!config) return std::nullopt;
  return fmt::format(R"({{"value":{}}})", *config);
}

spec::Code CodeOf(const AppModel& app) {
  return {.import_path = fmt::format("v{}:app", app.version),
          .args = std::to_string(static_cast<int>(app.flaw))};
}

spec::JsonText OptionsOf(const AppModel& app) {
  std::string options = fmt::format(
      R"({{"num_replicas":{},"ray_actor_options":{{"num_cpus":{}}},"max_ongoing_requests":{},)"
      R"("rolling_update_percentage":{},"exclusive_ranks":{},"startup_timeout_s":90)",
      app.replicas, app.cpus, app.max_ongoing_requests, app.batch_share, app.exclusive);
  if (app.config) options += R"(,"user_config":)" + *ConfigText(app.config);
  if (app.max_per_node > 0)
    options += fmt::format(R"(,"max_replicas_per_node":{})", app.max_per_node);
  return options + "}";
}

}  // namespace

bool AppModel::Matches(const spec::Launch& launch, const spec::Tuning& tuning) const {
  return launch.code == CodeOf(*this) && launch.max_replicas_per_node == max_per_node &&
         launch.resources.at("CPU") == cpus * spec::kResourceUnit &&
         tuning.user_config == ConfigText(config);
}

std::string Describe(const AppModel& app) {
  return fmt::format("{} v{} {} {}", app.name, app.version,
                     boost::describe::enum_to_string(app.flaw, "?"), OptionsOf(app));
}

spec::Submission SubmissionOf(const AppModel& app, std::int64_t revision) {
  return {.config = {.name = app.name,
                     .route_prefix = "/" + app.name,
                     .deployments = {{.name = "Model", .options = OptionsOf(app)}}},
          .code = CodeOf(app),
          .revision = revision};
}

std::string ImportedDescription() {
  return R"({"deployments":[{"name":"Model","options":{},"reconfigurable":true}]})";
}

Flaw FlawOf(const spec::Code& code) { return static_cast<Flaw>(std::stoi(code.args)); }

bool HasConfig(const spec::Tuning& tuning, int config) {
  return tuning.user_config == ConfigText(config);
}

}  // namespace muster::sim
