// A cluster's status, with what only the operator knows. The public shapes are made from this.
#pragma once

#include <optional>
#include <string>

#include "protocol/status.h"

namespace muster::service {

struct ServiceStatus {
  protocol::ClusterStatus cluster;
  spec::HttpOptions http;  // With the address that is really listened on.
  int operator_pid = 0;
  std::optional<int> controller_pid;
  std::optional<int> gateway_pid;  // Absent while it is being restarted.
  std::string state_dir;
};

}  // namespace muster::service
