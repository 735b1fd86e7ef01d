// The parts of a config, each read by its own table of keys.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "spec/field.h"
#include "spec/model.h"

namespace muster::spec {

// One entry of `applications`.
void ReadApplication(const Field& field, AppConfig& app);

// The top-level `ray_alias`, for the applications that do not set their own.
void InheritRayAlias(const Field& config, std::vector<AppConfig>& apps);

// Where a deployment's options come from, which tells what a missing key means.
enum class Source : std::uint8_t {
  kOverride,  // A file's entry for a Python deployment. The code may set what it leaves out.
  kCode,      // The decorator and .options(). Only the count may be left to a file.
  kAll,       // Nothing more is to come.
};

// The options of one deployment, laid over the defaults. Its `name`, if it has one, goes to
// launch.deployment.
void ReadDeployment(const Field& field, Source source, Deployment& deployment);

// Checks the options that a Python class or function was given.
void CheckCodeOptions(const Field& field);

// Each key of `upper` replaces that of `lower` whole, except that a count does not end autoscaling.
void Overlay(const Field& lower, const Field& upper);

// Two parts of a deployment's table. Once all keys are read, the Settle functions check them
// against each other, and fill in the defaults that depend on other keys.
std::vector<Key> PlacementKeys(Launch& launch);
std::vector<Key> ScalingKeys(Policy& policy);
void SettlePlacement(const Field& options, Source source, Launch& launch);
void SettleScaling(const Field& options, Source source, Deployment& deployment);

bool Autoscales(const Field& options);

inline constexpr std::string_view kScaledTwice =
    "cannot autoscale, since its application sets 'external_scaler_enabled'";

inline constexpr std::string_view kPolicyNeedsPython =
    "names a policy, which is Python code, but the application is a command; to scale that by "
    "rules of your own, set 'external_scaler_enabled'";

// `num_replicas`, unless it is absent or "auto".
std::optional<Field> FixedCount(const Field& options);

// For options that were written in one place.
void RefuseCountBesideAutoscaling(const Field& options);

// The parts of those that tasks, actors and placement groups have too.
std::vector<Key> ActorOptionKeys(Launch& launch);
Rule AnyStrategy(Strategy& target);
void ReadBundles(const Field& field, std::vector<Resources>& bundles);
void ReadBundleSelectors(const Field& field, std::vector<Selector>& selectors);
void SettleBundleSelectors(const Field& field, Placement& placement);

// Amounts by name, as a node or a bundle lists them.
void ReadResources(const Field& field, Resources& resources);

// Reports the keys that only a command may have.
void RefuseCommandKeys(const Field& deployment);

// `runtime_env`, of an application and of a deployment.
void ReadAppEnvironment(const Field& field, AppConfig& app);
void ReadDeploymentEnvironment(const Field& field, Launch& launch);
std::vector<Key> PythonSetupKeys(PythonSetup& setup);

// A deployment's `runtime_env` is read over the first. The second then turns its `py_modules`
// into their digests.
Code CodeToOverlay(const Submission& submission);
void SettleModules(const Field& options, const Submission& submission, Code& code);

// 'module:attribute' or 'module.attribute'.
void ReadImportPath(const Field& field, std::string& path);

// An `autoscaling_config.policy` or an `autoscaling_policy`. Ray's default counts as none.
void ReadScalingPolicy(const Field& field, std::optional<ScalingPolicy>& target);

}  // namespace muster::spec
