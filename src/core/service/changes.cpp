#include "service/changes.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "service/history.h"
#include "service/refusal.h"
#include "service/replica_count.h"
#include "service/scales.h"
#include "service/targets.h"
#include "spec/cluster.h"

namespace muster::service {
namespace {

using spec::Submission;
using AppsByName = std::map<std::string, Submission>;

AppsByName ByName(const std::vector<Submission>& apps) {
  AppsByName by_name;
  for (const Submission& app : apps) by_name.emplace(app.config.name, app);
  return by_name;
}

std::vector<Submission> InOrder(const AppsByName& by_name) {
  std::vector<Submission> apps;
  apps.reserve(by_name.size());
  for (const auto& [name, app] : by_name) apps.push_back(app);
  return apps;
}

struct Occasion {
  std::int64_t revision = 0;
  Time now;
  bool declarative = true;
  bool restart = false;
};

Submission Submit(const Intake& intake, const AppsByName& before, const Occasion& occasion) {
  Submission app{.config = intake.config,
                 .code = intake.code,
                 .declarative = occasion.declarative,
                 .revision = occasion.revision,
                 .submitted_at = occasion.now,
                 .problem = intake.problem};
  app.code.restarts = 0;
  if (const auto found = before.find(app.config.name); found != before.end()) {
    const Submission& earlier = found->second;
    app.code.restarts = earlier.code.restarts + (occasion.restart ? 1 : 0);
    app.code.grpc_servicers = earlier.code.grpc_servicers;
    if (Essence(app) == Essence(earlier)) app.submitted_at = earlier.submitted_at;
  }
  return app;
}

// Requires: `others` has no application of that name.
void RequireFreePrefix(const spec::AppConfig& app, const AppsByName& others) {
  if (!app.route_prefix) return;
  for (const auto& [name, other] : others) {
    if (other.config.route_prefix != app.route_prefix) continue;
    throw Refusal(Refusal::Kind::kConflict,
                  fmt::format("application '{}' cannot have the route prefix '{}': application "
                              "'{}' has it. Choose another prefix, or delete that application",
                              app.name, *app.route_prefix, name));
  }
}

// Takes all that a file says beside its applications, from a ConfigChange or an earlier Intent.
void TakeSettings(const auto& source, Intent& intent) {
  spec::HttpOptions http = source.http;
  http.host = intent.http.host;
  http.port = intent.http.port;
  intent.http = http;
  intent.target_capacity = source.target_capacity;
  intent.service = source.service;
  intent.cluster = source.cluster;
  intent.submitted = source.submitted;
}

bool Follows(const ClusterRecord& cluster, const Intent& intent) {
  if (cluster.Leaving() || cluster.condemned || intent.service.suspend) return false;
  return cluster.config == intent.cluster ||
         intent.service.upgrade.type == spec::UpgradeType::kNone;
}

// A Python replica decodes gRPC messages itself, so the servicers are a part of its code.
void ShareServicers(Intent& intent, std::int64_t revision) {
  for (Submission& app : intent.apps) {
    const bool is_python = !app.code.import_path.empty() || !app.code.pickle.empty();
    if (!is_python || app.code.grpc_servicers == intent.http.grpc.servicers) continue;
    app.code.grpc_servicers = intent.http.grpc.servicers;
    app.revision = revision;
  }
}

// Makes `intent` the next revision. A cluster that it is not meant for keeps what it runs.
void Advance(ServiceRecord& record, Intent intent, std::string cause, Time now) {
  ShareServicers(intent, record.revision + 1);
  DropOutdatedScales(record.intent, intent);
  for (ClusterRecord& cluster : record.fleet.clusters) {
    if (spec::Suffices(cluster.config, intent.cluster)) cluster.config = intent.cluster;
    if (Follows(cluster, intent)) {
      cluster.kept.reset();
    } else if (!cluster.kept) {
      cluster.kept = WorkloadOf(record);
    }
  }
  if (!Repeats(record.intent, intent)) record.fleet.failover_attempts = 0;
  record.intent = std::move(intent);
  ++record.revision;
  Remember(record, std::move(cause), now);
}

// The user has spoken, so what failed may be tried again, and what is in force is not undone.
void Deploy(ServiceRecord& record, Intent intent, std::string cause, Time now) {
  record.fleet.upgrade_failure.clear();
  for (ClusterRecord& cluster : record.fleet.clusters) {
    cluster.retirement.standby = false;
    const bool empty = (cluster.kept ? cluster.kept->apps : record.intent.apps).empty();
    if (cluster.role == Role::kActive && empty) cluster.config = intent.cluster;
  }
  Advance(record, std::move(intent), std::move(cause), now);
}

}  // namespace

ServiceRecord WithConfig(ServiceRecord record, const ConfigChange& change, Time now) {
  const Occasion occasion{.revision = record.revision + 1, .now = now, .restart = change.restart};
  const AppsByName before = ByName(record.intent.apps);

  AppsByName after = before;
  if (!change.partial) {
    std::erase_if(after, [](const auto& entry) { return entry.second.declarative; });
  }
  for (const Intake& app : change.apps) after.erase(app.config.name);
  for (const Intake& app : change.apps) {
    RequireFreePrefix(app.config, after);
    after.emplace(app.config.name, Submit(app, before, occasion));
  }
  Intent intent = record.intent;
  intent.apps = InOrder(after);
  if (!change.partial) TakeSettings(change, intent);

  ClusterRecord* active = record.fleet.Find(Role::kActive);
  if (active != nullptr && change.nothing_runs) active->config = change.cluster;
  std::string cause = fmt::format("deploy{}{}", change.partial ? " --only" : "",
                                  change.restart ? " --restart" : "");
  Deploy(record, std::move(intent), std::move(cause), now);
  return record;
}

ServiceRecord WithImperativeApp(ServiceRecord record, const Intake& app, Time now) {
  const Occasion occasion{
      .revision = record.revision + 1, .now = now, .declarative = false, .restart = true};
  AppsByName apps = ByName(record.intent.apps);
  Submission submission = Submit(app, apps, occasion);
  apps.erase(app.config.name);
  RequireFreePrefix(app.config, apps);
  apps.emplace(app.config.name, std::move(submission));
  Intent intent = record.intent;
  intent.apps = InOrder(apps);
  Deploy(record, std::move(intent), fmt::format("serve.run of '{}'", app.config.name), now);
  return record;
}

ServiceRecord WithoutApp(ServiceRecord record, const std::string& name, Time now) {
  const auto erase_from = [&](auto& holder) {
    std::erase_if(holder.scales, [&](const protocol::Scale& scale) { return scale.app == name; });
    return std::erase_if(holder.apps, [&](const auto& app) { return app.config.name == name; });
  };
  Intent intent = record.intent;
  std::size_t found = erase_from(intent);
  for (ClusterRecord& cluster : record.fleet.clusters) {
    if (MayStillServeKept(cluster)) found += erase_from(*cluster.kept);
  }
  if (found == 0) {
    throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no application '{}'", name));
  }
  Advance(record, std::move(intent), fmt::format("deletion of '{}'", name), now);
  return record;
}

ServiceRecord WithResize(ServiceRecord record, const protocol::ClusterStatus& active,
                         const protocol::ClusterStatus& latest, const protocol::Scale& scale,
                         Time now) {
  RequireResizable(record.intent, active, scale);
  RequireResizable(record.intent, latest, scale);
  Intent intent = record.intent;
  Submission& app = *std::ranges::find(intent.apps, scale.app,
                                       [](const Submission& known) { return known.config.name; });
  if (!app.declarative || app.config.external_scaler_enabled) {
    SetScale(scale, record.intent.scales);
    ++record.revision;
  } else if (scale.replicas == 0) {
    throw Refusal(Refusal::Kind::kInvalid,
                  "num_replicas must be at least 1 in a config; to free all of its room, delete "
                  "the application, or let it autoscale with `min_replicas: 0`");
  } else {
    SetNumReplicas(app.config, scale.deployment, scale.replicas);
    app.revision = record.revision + 1;
    app.submitted_at = now;
    Advance(record, std::move(intent),
            fmt::format("scaling of '{}' to {}", scale.deployment, scale.replicas), now);
  }
  for (ClusterRecord& cluster : record.fleet.clusters) {
    if (MayStillServeKept(cluster)) SetScale(scale, cluster.kept->scales);
  }
  return record;
}

ServiceRecord WithRollback(ServiceRecord record, std::optional<std::int64_t> revision, Time now) {
  const Revision earlier = Recall(record, revision);
  Intent intent = record.intent;
  intent.apps = earlier.intent.apps;
  for (Submission& app : intent.apps) {
    app.revision = record.revision + 1;
    app.submitted_at = now;
  }
  TakeSettings(earlier.intent, intent);
  Deploy(record, std::move(intent), fmt::format("rollback to revision {}", earlier.number), now);
  return record;
}

ServiceRecord Forgotten(ServiceRecord record) {
  const Intent before = std::move(record.intent);
  record.intent = {
      .http = before.http, .nodes_digest = before.nodes_digest, .app_dir = before.app_dir};
  record.history.clear();
  record.fleet = {.clusters = std::move(record.fleet.clusters)};
  for (ClusterRecord& cluster : record.fleet.clusters) {
    cluster.config = {};
    cluster.kept.reset();
    cluster.retirement.standby = false;
  }
  ++record.revision;
  return record;
}

std::set<std::string> CodeNamedBy(const ServiceRecord& record) {
  std::set<std::string> digests;
  const auto add = [&](const std::vector<Submission>& apps) {
    for (const Submission& app : apps) {
      for (std::string& digest : spec::DigestsOf(app.code)) digests.insert(std::move(digest));
    }
  };
  add(record.intent.apps);
  for (const Revision& revision : record.history) add(revision.intent.apps);
  for (const ClusterRecord& cluster : record.fleet.clusters) {
    if (cluster.kept) add(cluster.kept->apps);
  }
  return digests;
}

}  // namespace muster::service
