// The JSON whose shape is Ray Serve's. Ray's own clients refuse unknown keys, so nothing of
// Muster's may be added to it.
#pragma once

#include <optional>
#include <string>

#include "operator/record.h"
#include "operator/service_status.h"

namespace muster::service {

std::string RayVersionJson(const ClusterId& cluster);

// With a `source`, "declarative" or "imperative", only applications of that source are listed.
std::string RayApplicationsJson(const ServiceStatus& status,
                                const std::optional<std::string>& source);

// The declarative applications as a config file, which changes nothing when it is deployed.
std::string ConfigJson(const Intent& intent);

}  // namespace muster::service
