// What the user asked for, as validated values. These types are stored and sent between processes.
//
// An AppConfig is what a file says. Importing its code yields the options set there, and the two
// resolve to a Release, in which every default and override is settled.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"
#include "base/time.h"
#include "spec/selector.h"

namespace muster::spec {

// Compact JSON with sorted keys, so that equal values are equal strings.
using JsonText = std::string;

using EnvVars = std::map<std::string, std::string>;

// Amounts by name ("CPU", "GPU", "memory" in bytes, or the user's own), in units of 1/10,000 so
// that fractions add up exactly. No amount is zero.
using Resources = std::map<std::string, std::int64_t>;
inline constexpr std::int64_t kResourceUnit = 10'000;

// "0.5", "2".
std::string FormatAmount(std::int64_t amount);

enum class Installer { kPip, kUv };
MUSTER_VALUES(Installer, kPip, kUv)

// A `runtime_env`'s `pip` or `uv`, which is laid over the packages that the interpreter has.
struct Packages {
  std::vector<std::string> requirements;  // As the lines of a requirements file.
  Installer installer = Installer::kPip;
  std::vector<std::string> install_options;
  bool check = false;  // Fail if the result has conflicting versions.

  bool operator==(const Packages&) const = default;
};
MUSTER_FIELDS(Packages, requirements, installer, install_options, check)

// What a `runtime_env` says of the interpreter.
struct PythonSetup {
  std::optional<Packages> packages;
  std::vector<std::string> executable;  // `py_executable`, in words. Empty for the default.
  Duration timeout = std::chrono::seconds(600);  // For installing the packages. Zero is none.

  bool operator==(const PythonSetup&) const = default;
};
MUSTER_FIELDS(PythonSetup, packages, executable, timeout)

// An application's code, and all that decides what importing it yields.
struct Code {
  std::string import_path;  // Empty for commands and for pickled code.
  JsonText args = "{}";
  std::string pickle;       // The digest of what serve.run sent, or empty.
  std::string working_dir;  // The digest of its snapshot, or empty to use `app_dir` in place.
  std::string app_dir;      // The current folder of `muster run`, or of serve.run's script.
  std::string python;       // The interpreter. Empty for commands.
  EnvVars env_vars;
  std::int64_t restarts = 0;  // Raised by `deploy --restart`, and by each serve.run.
  PythonSetup setup;
  std::vector<std::string> py_modules;      // The digests of their snapshots.
  bool ray_alias = false;                   // `import ray` yields Muster.
  std::vector<std::string> grpc_servicers;  // Import paths of `add_XServicer_to_server` functions.

  bool operator==(const Code&) const = default;
};
MUSTER_FIELDS(Code, import_path, args, pickle, working_dir, app_dir, python, env_vars, restarts,
              setup, py_modules, ray_alias, grpc_servicers)

// The pickle and the snapshots that running it takes.
std::vector<std::string> DigestsOf(const Code& code);

// How the bundles of one reservation share nodes. The strict ones wait rather than bend.
enum class Strategy { kPack, kSpread, kStrictPack, kStrictSpread };
MUSTER_VALUES(Strategy, kPack, kSpread, kStrictPack, kStrictSpread)

// Where a replica may run, and what it holds besides its own resources.
struct Placement {
  std::string accelerator_type;  // Empty is any.
  Selector label_selector;
  std::vector<Selector> fallbacks;         // `fallback_strategy`, tried in order.
  std::vector<Resources> bundles;          // If any, the replica runs in the first.
  std::vector<Selector> bundle_selectors;  // None, or one a bundle.
  Strategy strategy = Strategy::kPack;     // Of the bundles, outside a gang.
  std::string worker_group;  // On Kubernetes, whose Pod template it has. Empty is any that suits.

  bool operator==(const Placement&) const = default;
};
MUSTER_FIELDS(Placement, accelerator_type, label_selector, fallbacks, bundles, bundle_selectors,
              strategy, worker_group)

enum class RouteTo { kAll, kLeader };
MUSTER_VALUES(RouteTo, kAll, kLeader)

inline constexpr int kMaxGangSize = 1024;

struct GangConfig {
  int size = 1;
  Strategy strategy = Strategy::kPack;
  RouteTo route_to = RouteTo::kAll;

  bool operator==(const GangConfig&) const = default;
};
MUSTER_FIELDS(GangConfig, size, strategy, route_to)

// What a replica is for life. A change replaces it.
struct Launch {
  std::string deployment;
  Code code;
  EnvVars env_vars;                  // The deployment's own, laid over the code's.
  std::vector<std::string> command;  // Empty for a Python deployment.
  std::string health_check_path;     // For a command. Empty means that connecting is enough.
  Resources resources;
  int max_replicas_per_node = 0;  // 0 is no cap.
  Placement placement;
  std::optional<GangConfig> gang;
  std::vector<std::string> callees;  // The deployments whose handles its constructor is given.

  [[nodiscard]] int GangSize() const { return gang ? gang->size : 1; }

  bool operator==(const Launch&) const = default;
};
MUSTER_FIELDS(Launch, deployment, code, env_vars, command, health_check_path, resources,
              max_replicas_per_node, placement, gang, callees)

// What a running replica can be told again. A change rolls out in place.
struct Tuning {
  std::optional<JsonText> user_config;
  int max_ongoing_requests = 5;
  Duration health_check_period = std::chrono::seconds(10);
  Duration health_check_timeout = std::chrono::seconds(30);
  Duration startup_timeout = std::chrono::seconds(1800);
  Duration graceful_shutdown_timeout = std::chrono::seconds(20);
  bool exclusive_ranks = false;
  std::optional<JsonText> logging_config;  // The innermost that is set, in its plain form.

  bool operator==(const Tuning&) const = default;
};
MUSTER_FIELDS(Tuning, user_config, max_ongoing_requests, health_check_period, health_check_timeout,
              startup_timeout, graceful_shutdown_timeout, exclusive_ranks, logging_config)

enum class Aggregation { kMean, kMax, kMin };
MUSTER_VALUES(Aggregation, kMean, kMax, kMin)

// A function of the user's that chooses the number of replicas.
struct ScalingPolicy {
  std::string function;  // Its import path.
  JsonText kwargs = "{}";

  bool operator==(const ScalingPolicy&) const = default;
};
MUSTER_FIELDS(ScalingPolicy, function, kwargs)

// The counts are multiples of the gang size, and min <= initial <= max.
struct Autoscaling {
  int min_replicas = 1;
  int max_replicas = 1;
  std::optional<int> initial_replicas;
  double target_ongoing_requests = 2;
  Duration upscale_delay = std::chrono::seconds(30);
  Duration downscale_delay = std::chrono::seconds(600);
  std::optional<Duration> downscale_to_zero_delay;  // Absent means `downscale_delay`.
  double upscaling_factor = 1;
  double downscaling_factor = 1;
  Duration metrics_interval = std::chrono::seconds(10);
  Duration look_back_period = std::chrono::seconds(30);
  Aggregation aggregation = Aggregation::kMean;
  std::optional<ScalingPolicy> policy;

  bool operator==(const Autoscaling&) const = default;
};
MUSTER_FIELDS(Autoscaling, min_replicas, max_replicas, initial_replicas, target_ongoing_requests,
              upscale_delay, downscale_delay, downscale_to_zero_delay, upscaling_factor,
              downscaling_factor, metrics_interval, look_back_period, aggregation, policy)

// Where the next attempt goes after a process has died.
enum class RetryPlacement { kOtherNode, kAny };
MUSTER_VALUES(RetryPlacement, kOtherNode, kAny)

// The answer to a request that finds the queue full.
struct Backpressure {
  int status_code = 503;
  std::optional<int> retry_after_s;

  bool operator==(const Backpressure&) const = default;
};
MUSTER_FIELDS(Backpressure, status_code, retry_after_s)

// What concerns the deployment as a whole. A change leaves running replicas alone.
struct Policy {
  int num_replicas = 1;  // A multiple of the gang size. Not read if it autoscales.
  std::optional<Autoscaling> autoscaling;
  int max_queued_requests = -1;  // -1 leaves only the gateway's own bound.
  bool idempotent = false;
  int max_constructor_retry_count = 20;
  double rolling_update_percentage = 0.2;
  RetryPlacement retry_placement = RetryPlacement::kOtherNode;
  // Only reported: stopping waits for requests to end, and never sleeps.
  Duration graceful_shutdown_wait_loop = std::chrono::seconds(2);
  Backpressure backpressure;
  std::string session_header;  // Requests that agree in it prefer one replica. May be empty.

  bool operator==(const Policy&) const = default;
};
MUSTER_FIELDS(Policy, num_replicas, autoscaling, max_queued_requests, idempotent,
              max_constructor_retry_count, rolling_update_percentage, retry_placement,
              graceful_shutdown_wait_loop, backpressure, session_header)

struct Deployment {
  Launch launch;
  Tuning tuning;
  Policy policy;

  bool operator==(const Deployment&) const = default;
};
MUSTER_FIELDS(Deployment, launch, tuning, policy)

struct Release {
  std::vector<Deployment> deployments;  // Never empty. The first is the ingress.
  std::optional<std::string> docs_path;

  bool operator==(const Release&) const = default;
};
MUSTER_FIELDS(Release, deployments, docs_path)

// One entry of an application's `deployments`.
struct DeploymentOverride {
  std::string name;
  JsonText options = "{}";  // The keys that were set, validated and in their plain form.
  std::string origin;       // "config.yaml:12", for faults that only importing the code reveals.

  bool operator==(const DeploymentOverride&) const = default;
};
MUSTER_FIELDS(DeploymentOverride, name, options, origin)

// Puts `origin`, if there is one, before the message.
std::string At(std::string_view origin, std::string_view message);

// One entry of `applications`.
struct AppConfig {
  std::string name = "default";
  std::optional<std::string> route_prefix = "/";
  std::string import_path;
  std::string origin;  // Where `import_path` stands, such as "config.yaml:3". May be empty.
  JsonText args = "{}";
  EnvVars env_vars;
  std::string working_dir;  // A folder of this machine, or empty.
  std::string archive;      // In its place, an archive's path or address. Or empty.
  std::vector<std::string> excludes;
  bool external_scaler_enabled = false;
  std::vector<DeploymentOverride> deployments;
  JsonText submitted = "{}";  // The keys that were set, for `muster config`.
  PythonSetup setup;
  std::vector<std::string> py_modules;  // Folders, files, or the paths or addresses of archives.
  bool ray_alias = false;
  std::optional<JsonText> logging_config;           // Its own, or else the file's.
  std::optional<ScalingPolicy> autoscaling_policy;  // For all its autoscaled deployments at once.

  bool operator==(const AppConfig&) const = default;
};
MUSTER_FIELDS(AppConfig, name, route_prefix, import_path, origin, args, env_vars, working_dir,
              archive, excludes, external_scaler_enabled, deployments, submitted, setup, py_modules,
              ray_alias, logging_config, autoscaling_policy)

// The paths are the gateway's.
struct TlsOptions {
  std::string certificate_file;
  std::string key_file;
  std::string key_password;
  std::string ca_file;  // May be empty.

  bool operator==(const TlsOptions&) const = default;
};
MUSTER_FIELDS(TlsOptions, certificate_file, key_file, key_password, ca_file)

// The port is open only if there are servicers.
struct GrpcOptions {
  int port = 9000;
  std::vector<std::string> servicers;
  std::optional<Duration> request_timeout;

  bool operator==(const GrpcOptions&) const = default;
};
MUSTER_FIELDS(GrpcOptions, port, servicers, request_timeout)

struct HttpOptions {
  std::string host = "127.0.0.1";
  int port = 8000;
  std::optional<Duration> request_timeout;
  Duration keep_alive_timeout = std::chrono::seconds(90);
  bool access_log = true;  // From the top-level logging_config.enable_access_log.
  std::string root_path;
  std::optional<TlsOptions> tls;
  GrpcOptions grpc;

  bool operator==(const HttpOptions&) const = default;
};
MUSTER_FIELDS(HttpOptions, host, port, request_timeout, keep_alive_timeout, access_log, root_path,
              tls, grpc)

// An application as the service accepted it, with its code identified.
struct Submission {
  AppConfig config;
  Code code;
  bool declarative = true;    // False for serve.run.
  std::int64_t revision = 0;  // The service's revision that last named it. A new one retries it.
  Time submitted_at;
  std::string problem;  // Why its code could not be taken, which fails the deployment. Or empty.

  bool operator==(const Submission&) const = default;
};
MUSTER_FIELDS(Submission, config, code, declarative, revision, submitted_at, problem)

struct Node {
  std::string name;
  Resources resources;
  Labels labels;

  bool operator==(const Node&) const = default;
};
MUSTER_FIELDS(Node, name, resources, labels)

}  // namespace muster::spec
