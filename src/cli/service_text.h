// The clusters of a service and what has happened to them, for people to read.
#pragma once

#include <string>

#include "operator/api_types.h"

namespace muster::cli {

namespace api = service::api;

// Whether it is active or pending, rather than on its way out.
bool IsInService(const api::Cluster& cluster);

// Null while the service is suspended.
const api::Cluster* ClusterWithLatestConfig(const api::Status& status);

// Null unless it holds.
const api::Condition* Holding(const api::Status& status, std::string_view type);

// "Cluster 5f1c09ab: pending (upgrade), 25% of traffic at 50% capacity".
std::string ClusterHeadline(const api::Cluster& cluster);

// Its running timers, what is wrong with its controller, and what its applications do not tell.
std::string ClusterNotes(const api::Cluster& cluster);

// The conditions that hold, and Ready in any case.
std::string ConditionLines(const api::Status& status);

// Empty if the service has only started.
std::string SwitchLines(const api::Status& status);

// "2026-01-31 23:59:59".
std::string LocalTime(double time);

}  // namespace muster::cli
