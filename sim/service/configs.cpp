#include "servicesim/configs.h"

#include <algorithm>
#include <cmath>

namespace muster::service::model {
namespace {

constexpr const char* kFlaw = "FLAW";
constexpr const char* kReplicas = "REPLICAS";

spec::EnvVars EnvWith(Flaw flaw) {
  if (flaw == Flaw::kNone) return {};
  return {{kFlaw, std::to_string(static_cast<int>(flaw))}};
}

}  // namespace

Intake AppOf(const std::string& name, int replicas, Flaw flaw) {
  Intake app{.config = {.name = name, .route_prefix = "/" + name, .external_scaler_enabled = true},
             .code = {.env_vars = EnvWith(flaw)}};
  app.code.env_vars[kReplicas] = std::to_string(replicas);
  return app;
}

spec::ClusterConfig ClusterOf(int version, Flaw flaw) {
  spec::ClusterConfig config{.env_vars = EnvWith(flaw)};
  config.env_vars["VERSION"] = std::to_string(version);
  return config;
}

Flaw FlawOf(const spec::Submission& app) {
  const auto found = app.code.env_vars.find(kFlaw);
  if (found == app.code.env_vars.end()) return Flaw::kNone;
  return static_cast<Flaw>(std::stoi(found->second));
}

int ReplicasOf(const spec::Submission& app, const protocol::Target& target) {
  if (target.suspended) return 0;
  const auto scale = std::ranges::find(target.scales, app.config.name, &protocol::Scale::app);
  if (scale != target.scales.end()) return scale->replicas;
  const double asked = std::stoi(app.code.env_vars.at(kReplicas));
  return std::max(1, static_cast<int>(std::lround(asked * target.capacity.value_or(100) / 100)));
}

}  // namespace muster::service::model
