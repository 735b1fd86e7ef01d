// How requests change the service record. The caller stores the result, then wakes the Service.
// Each change makes a new revision, and throws Refusal if it cannot be made.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "service/record.h"

namespace muster::service {

// An application whose code has been identified. `code.restarts` is not read.
struct Intake {
  spec::AppConfig config;
  spec::Code code;
  std::string problem;  // Why the code could not be taken, or empty.
};

struct ConfigChange {
  std::vector<Intake> apps;
  spec::HttpOptions http;  // Its host and port are not read: they are fixed at the start.
  std::optional<double> target_capacity;
  spec::ServiceOptions service;
  spec::ClusterConfig cluster;
  spec::JsonText submitted = "{}";
  bool restart = false;       // Replace the replicas even if nothing changed.
  bool partial = false;       // Only `apps` and `restart` are read, and nothing is deleted.
  bool nothing_runs = false;  // As after a reboot: another cluster config then takes no upgrade.
};

// Deletes the declarative applications that `change` leaves out. Those of serve.run stay, unless
// it names them.
[[nodiscard]] ServiceRecord WithConfig(ServiceRecord record, const ConfigChange& change, Time now);

// Adds or replaces one application for serve.run, which always restarts it.
[[nodiscard]] ServiceRecord WithImperativeApp(ServiceRecord record, const Intake& app, Time now);

// Reaches every cluster, even in an upgrade.
[[nodiscard]] ServiceRecord WithoutApp(ServiceRecord record, const std::string& name, Time now);

// Reaches every cluster, and lasts until the deployment's config or `target_capacity` changes.
// `status` says which deployments there are.
[[nodiscard]] ServiceRecord WithScale(ServiceRecord record, const protocol::ClusterStatus& status,
                                      const protocol::Scale& scale);

// Sets `num_replicas` in the config, and takes no code anew. It also reaches a cluster that serves
// an earlier config, whose status is `active`; `latest` is that of the one with the present config.
// An application of serve.run, or with an external scaler, gets the count as by WithScale.
[[nodiscard]] ServiceRecord WithResize(ServiceRecord record, const protocol::ClusterStatus& active,
                                       const protocol::ClusterStatus& latest,
                                       const protocol::Scale& scale, Time now);

// Deploys again the config that was in force at `revision`, or else the one before the present.
[[nodiscard]] ServiceRecord WithRollback(ServiceRecord record, std::optional<std::int64_t> revision,
                                         Time now);

// Without its config and history, as Ctrl-C leaves it until the clusters are gone.
[[nodiscard]] ServiceRecord Forgotten(ServiceRecord record);

// The digests of the snapshots and pickles that the intent, the history or a cluster names.
[[nodiscard]] std::set<std::string> CodeNamedBy(const ServiceRecord& record);

}  // namespace muster::service
