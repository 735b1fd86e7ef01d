// The JSON whose shape is Ray Serve's. Ray's own clients refuse unknown keys, so nothing of
// Muster's may be added to it.
#pragma once

#include <optional>
#include <string>

#include "operator/service_status.h"
#include "service/record.h"

namespace muster::service {

std::string RayVersionJson(const std::string& session);

// Shows the cluster that has the latest config, so that a client which has just deployed sees how
// that fares. With a `source`, "declarative" or "imperative", only applications of that source are
// listed.
std::string RayApplicationsJson(const ServiceStatus& status,
                                const std::optional<std::string>& source);

// The declarative applications as a config file, which changes nothing when it is deployed.
std::string ConfigJson(const Intent& intent);

}  // namespace muster::service
