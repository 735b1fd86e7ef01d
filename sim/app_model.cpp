#include "sim/app_model.h"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "sim/word.h"

namespace muster::sim {
namespace {

std::optional<spec::JsonText> ConfigText(std::optional<int> config) {
  if (!config) return std::nullopt;
  return fmt::format(R"({{"value":{}}})", *config);
}

std::string CountOptions(const AppModel& app) {
  if (!app.autoscaling) return fmt::format(R"("num_replicas":{})", app.gangs * app.GangSize());
  return fmt::format(
      R"("autoscaling_config":{{"min_replicas":{},"max_replicas":{},"target_ongoing_requests":{},)"
      R"("upscale_delay_s":2,"downscale_delay_s":5,"metrics_interval_s":1,"look_back_period_s":4}})",
      app.autoscaling->min * app.GangSize(), app.autoscaling->max * app.GangSize(), kTargetOngoing);
}

std::string GangOptions(const spec::GangConfig& gang) {
  return fmt::format(
      R"("gang_scheduling_config":{{"gang_size":{},"gang_placement_strategy":"{}","route_to":"{}"}})",
      gang.size, boost::to_upper_copy(Word(gang.strategy)), Word(gang.route_to));
}

spec::JsonText OptionsOf(const AppModel& app) {
  std::string options = fmt::format(
      R"({{{},"ray_actor_options":{{"num_cpus":{}}},"max_ongoing_requests":{},)"
      R"("rolling_update_percentage":{},"exclusive_ranks":{},"startup_timeout_s":90)",
      CountOptions(app), app.cpus, app.max_ongoing_requests, app.batch_share, app.exclusive);
  if (app.refills_in_place) options += R"(,"retry_placement":"any")";
  if (app.gang) options += "," + GangOptions(*app.gang);
  if (app.config) options += R"(,"user_config":)" + *ConfigText(app.config);
  if (app.max_per_node > 0)
    options += fmt::format(R"(,"max_replicas_per_node":{})", app.max_per_node);
  return options + "}";
}

}  // namespace

int AppModel::ReplicasFor(int load, std::optional<double> capacity) const {
  const auto share = [&](int all) {
    const double replicas = all * GangSize() * capacity.value_or(100) / 100;
    return replicas == 0 ? 0 : std::ceil(std::max(1.0, std::round(replicas)) / GangSize());
  };
  const double needed = std::ceil(1.0 * load / (kTargetOngoing * Takers()));
  const double count = autoscaling
                           ? std::clamp(needed, share(autoscaling->min), share(autoscaling->max))
                           : share(gangs);
  return static_cast<int>(count) * GangSize();
}

bool AppModel::Matches(const spec::Launch& launch, const spec::Tuning& tuning) const {
  return launch.code == CodeOf(*this) && launch.gang == gang &&
         launch.max_replicas_per_node == max_per_node &&
         launch.resources.at("CPU") == cpus * spec::kResourceUnit &&
         tuning.user_config == ConfigText(config);
}

std::string Describe(const AppModel& app) {
  return fmt::format("{} {} {} {}", app.name, CodeOf(app).import_path,
                     boost::describe::enum_to_string(app.flaw, "?"), OptionsOf(app));
}

spec::Submission SubmissionOf(const AppModel& app, std::int64_t revision) {
  return {
      .config = {.name = app.name,
                 .route_prefix = "/" + app.name,
                 .deployments = {{.name = std::string(kIngressName), .options = OptionsOf(app)}}},
      .code = CodeOf(app),
      .revision = revision};
}

spec::Code CodeOf(const AppModel& app) {
  return {.import_path = fmt::format("v{}:{}{}", app.version, app.calls_at_start ? "eager" : "app",
                                     static_cast<int>(app.pipeline)),
          .args = std::to_string(static_cast<int>(app.flaw))};
}

Pipeline PipelineOf(const spec::Code& code) {
  return static_cast<Pipeline>(code.import_path.back() - '0');
}

bool CallsAtStart(const spec::Code& code) {
  return code.import_path.find("eager") != std::string::npos;
}

Flaw FlawOf(const spec::Code& code) { return static_cast<Flaw>(std::stoi(code.args)); }

bool HasConfig(const spec::Tuning& tuning, int config) {
  return tuning.user_config == ConfigText(config);
}

}  // namespace muster::sim
