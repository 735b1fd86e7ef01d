// All that the operator must remember across its own death. It is one record, so that every change
// to it is atomic.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/process.h"
#include "protocol/controller.h"
#include "spec/model.h"

namespace muster::service {

// Raised only by a change that an older Muster would misread. Adding a field is not one.
inline constexpr int kRecordFormat = 1;

struct ClusterRecord {
  ClusterId id;
  std::optional<ProcessId> controller;  // The latest. Absent until one has been started.

  bool operator==(const ClusterRecord&) const = default;
};
MUSTER_FIELDS(ClusterRecord, id, controller)

// What the user asked for. A reboot keeps it; Ctrl-C forgets it.
struct Intent {
  std::vector<spec::Submission> apps;  // By name.
  spec::HttpOptions http;
  std::optional<double> target_capacity;
  std::vector<protocol::Scale> scales;
  spec::JsonText submitted = "{}";  // The keys that the config had beside `applications`.
  // Digests of the TARGET and the --nodes that `muster run` last applied, or empty.
  std::string target_digest;
  std::string nodes_digest;
  std::string app_dir;  // Where configs' code is imported in place.

  bool operator==(const Intent&) const = default;
};
MUSTER_FIELDS(Intent, apps, http, target_capacity, scales, submitted, target_digest, nodes_digest,
              app_dir)

struct ServiceRecord {
  std::int64_t revision = 0;  // Raised by every acknowledged change. 0 once all is forgotten.
  Intent intent;
  std::optional<ClusterRecord> cluster;  // Absent once all is forgotten.
  std::optional<ProcessId> gateway;

  bool operator==(const ServiceRecord&) const = default;
};
MUSTER_FIELDS(ServiceRecord, revision, intent, cluster, gateway)

std::string EncodeRecord(const ServiceRecord& record);

// Throws Error if `text` is damaged or has a newer format.
ServiceRecord DecodeRecord(std::string_view text);

}  // namespace muster::service
