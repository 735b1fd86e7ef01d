// What the record means for the gateway and for each controller.
#pragma once

#include <cstdint>
#include <optional>

#include "protocol/controller.h"
#include "protocol/gateway.h"
#include "service/record.h"

namespace muster::service {

[[nodiscard]] protocol::Split SplitOf(const Fleet& fleet);

// The cluster's share of new requests.
[[nodiscard]] int TrafficPercentOf(const Fleet& fleet, const ClusterRecord& cluster);

// Whether it keeps a workload of its own, and may yet take new requests for it.
[[nodiscard]] bool MayStillServeKept(const ClusterRecord& cluster);

// The intent as a cluster would keep it.
[[nodiscard]] Workload WorkloadOf(const ServiceRecord& record);

[[nodiscard]] protocol::Target TargetOf(const ServiceRecord& record, const ClusterRecord& cluster);

// The target's revision and capacity, without the cost of building it.
[[nodiscard]] std::int64_t RevisionOf(const ServiceRecord& record, const ClusterRecord& cluster);
[[nodiscard]] std::optional<double> CapacityOf(const ServiceRecord& record,
                                               const ClusterRecord& cluster);

// The cluster whose status shows how the latest deploy fares: the pending one in an upgrade, else
// the active one. Null while the service is suspended.
[[nodiscard]] const ClusterRecord* ClusterWithLatestConfig(const Fleet& fleet);

}  // namespace muster::service
