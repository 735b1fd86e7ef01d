// One entry of `applications`.

#include <algorithm>
#include <set>
#include <utility>

#include "spec/logging.h"
#include "spec/parse.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

void ReadRoutePrefix(const Field& field, std::optional<std::string>& target) {
  target = field.value().kind == Kind::kNull ? std::nullopt : field.AsName();
  if (!target) return;
  const std::string& prefix = *target;
  if (!prefix.starts_with('/')) {
    field.Expected("a path that starts with '/'");
  } else if (prefix != "/" && prefix.ends_with('/')) {
    field.Expected("a path with no '/' at its end");
  } else if (prefix.find_first_of("{}?#") != std::string::npos) {
    field.Expected("a plain path, without '{', '}', '?' or '#'");
  } else if (prefix == "/-/healthz" || prefix == "/-/routes") {
    field.Error("cannot be " + Quote(prefix) + ", which the gateway answers itself");
  }
}

void ReadArgs(const Field& field, JsonText& args) {
  if (field.value().kind != Kind::kMap) {
    field.Expected("a mapping");
  } else if (auto json = field.AsJson()) {
    args = std::move(*json);
  }
}

DeploymentOverride ReadOverride(const Field& field) {
  Deployment deployment;
  const bool is_command = field.FindSet("command").has_value();
  ReadDeployment(field, is_command ? Source::kAll : Source::kOverride, deployment);
  RefuseCountBesideAutoscaling(field);
  if (field.value().kind == Kind::kMap && !field.Find("name")) field.Error("needs 'name'");
  if (const auto config = field.Find("user_config")) {
    const Kind kind = config->value().kind;
    if (kind != Kind::kMap && kind != Kind::kNull) config->Expected("a mapping");
  }
  Value options = field.value();
  options.Erase("name");
  return {.name = deployment.launch.deployment,
          .options = ToJsonText(options),
          .origin = field.Position()};
}

void ReadOverrides(const Field& field, std::vector<DeploymentOverride>& overrides) {
  std::set<std::string> names;
  field.ForEachItem("a deployment", [&](const Field& item) {
    const std::string& name = overrides.emplace_back(ReadOverride(item)).name;
    if (!name.empty() && !names.insert(name).second) {
      item.Error("named " + Quote(name) + " is already listed");
    }
  });
}

void CheckCommandApp(const Field& field, const AppConfig& app) {
  const auto deployments = field.Find("deployments");
  const auto is_command = [](const Value& item) { return item.Find("command") != nullptr; };
  if (!deployments || std::ranges::none_of(deployments->value().children, is_command)) {
    field.Error("needs an 'import_path', or one deployment with a 'command'");
    return;
  }
  if (app.deployments.size() > 1) {
    deployments->Error(
        "must have one entry when there is no 'import_path'; give each command an "
        "application of its own");
  }
  if (const auto args = field.Find("args"); args && app.args != "{}") {
    args->Error("are for a Python builder, and this application has no 'import_path'");
  }
  if (app.autoscaling_policy) field.Find("autoscaling_policy")->Error(kPolicyNeedsPython);
  if (deployments->value().kind != Kind::kList) return;
  deployments->ForEachItem("a deployment", [](const Field& item) {
    const auto config = item.Find("user_config");
    if (config && config->value().kind != Kind::kNull) config->Error("cannot reach a command");
  });
}

void CheckPythonApp(const Field& field) {
  const auto deployments = field.Find("deployments");
  if (deployments && deployments->value().kind == Kind::kList) {
    deployments->ForEachItem("a deployment", RefuseCommandKeys);
  }
}

void RefuseAutoscaling(const Field& field) {
  const auto deployments = field.Find("deployments");
  if (!deployments || deployments->value().kind != Kind::kList) return;
  deployments->ForEachItem("a deployment", [](const Field& item) {
    if (Autoscales(item)) item.Error(kScaledTwice);
  });
}

void ReadImperativeApp(const Field& field, AppConfig& app) {
  field.ReadKeys({
      {"name", Name(app.name), Use::kTakesNull},
      {"route_prefix", With(ReadRoutePrefix, app.route_prefix), Use::kTakesNull},
      {"external_scaler_enabled", Boolean(app.external_scaler_enabled)},
      {"logging_config", InnerLogging(app.logging_config)},
  });
}

}  // namespace

void ReadImportPath(const Field& field, std::string& path) {
  Name(path)(field);
  if (path.empty()) return;
  const auto colon = path.find(':');
  const auto split = colon == std::string::npos ? path.rfind('.') : colon;
  if (split == std::string::npos || split == 0 || split + 1 == path.size() ||
      colon != path.rfind(':')) {
    field.Expected("of the form 'module:attribute' or 'module.attribute'");
  }
}

void ReadApplication(const Field& field, AppConfig& app) {
  const bool is_map = field.ReadKeys({
      {"name", Name(app.name), Use::kTakesNull},
      {"route_prefix", With(ReadRoutePrefix, app.route_prefix), Use::kTakesNull},
      {"import_path", With(ReadImportPath, app.import_path)},
      {"args", With(ReadArgs, app.args)},
      {"runtime_env", With(ReadAppEnvironment, app)},
      {"ray_alias", Boolean(app.ray_alias)},
      {"deployments", With(ReadOverrides, app.deployments)},
      {"logging_config", InnerLogging(app.logging_config)},
      {"external_scaler_enabled", Boolean(app.external_scaler_enabled)},
      {"autoscaling_policy", With(ReadScalingPolicy, app.autoscaling_policy)},
      Misplaced("host", "under the top-level 'http_options'"),
      Misplaced("port", "under the top-level 'http_options'"),
      Misplaced("env_vars", "under 'runtime_env'"),
      Misplaced("working_dir", "under 'runtime_env'"),
      Misplaced("pip", "under 'runtime_env'"),
      Misplaced("py_modules", "under 'runtime_env'"),
      Misplaced("command", "to an entry of 'deployments'"),
      Misplaced("num_replicas", "to an entry of 'deployments'"),
  });
  if (!is_map) return;
  if (const auto import_path = field.Find("import_path")) {
    app.origin = import_path->Position();
    CheckPythonApp(field);
  } else {
    CheckCommandApp(field, app);
  }
  if (app.external_scaler_enabled) RefuseAutoscaling(field);
  app.submitted = ToJsonText(field.value());
}

void InheritRayAlias(const Field& config, std::vector<AppConfig>& apps) {
  const Value* alias = config.value().Find("ray_alias");
  if (alias == nullptr || alias->json != "true" || apps.empty()) return;
  const std::vector<Value>& entries = config.value().Find("applications")->children;
  for (std::size_t i = 0; i < apps.size(); ++i) {
    if (entries.at(i).Find("ray_alias") == nullptr) apps[i].ray_alias = true;
  }
}

Checked<AppConfig> ParseImperativeApp(std::string_view text) {
  return Parse(text, "", "an application", ReadImperativeApp);
}

}  // namespace muster::spec
