// How requests change the service record. Pure: the caller stores the result, then acts on it.
// Each change makes a new revision, and throws Refusal if it cannot be made.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "operator/record.h"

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
  bool restart = false;    // Replace the replicas even if nothing changed.
  std::optional<double> target_capacity;
  spec::JsonText submitted = "{}";
};

// Deletes the declarative applications that `change` leaves out. Those of serve.run stay, unless
// it names them.
[[nodiscard]] ServiceRecord WithConfig(ServiceRecord record, const ConfigChange& change, Time now);

// Adds or replaces one application for serve.run, which always restarts it.
[[nodiscard]] ServiceRecord WithImperativeApp(ServiceRecord record, const Intake& app, Time now);

[[nodiscard]] ServiceRecord WithoutApp(ServiceRecord record, const std::string& name);

// Sets a deployment's count from outside, until its config or the target capacity changes. Only
// importing the code reveals the deployments, so they are looked up in `status`.
[[nodiscard]] ServiceRecord WithScale(ServiceRecord record, const protocol::ClusterStatus& status,
                                      const protocol::Scale& scale);

// The digests of the snapshots and pickles that the record names.
[[nodiscard]] std::set<std::string> CodeNamedBy(const ServiceRecord& record);

}  // namespace muster::service
