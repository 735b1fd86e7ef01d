// The core's overview, what each controller has said, and what only the shell knows. The public
// shapes are made from this.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "net/sockets.h"
#include "protocol/status.h"
#include "service/overview.h"

namespace muster::service {

struct ControllerReport {
  // The last that it gave, or an empty one. Never null.
  std::shared_ptr<const protocol::ClusterStatus> status =
      std::make_shared<const protocol::ClusterStatus>();
  std::string error = "the controller has not answered yet";  // Empty if `status` is current.
  std::optional<int> pid;
};

struct ServiceStatus {
  Overview overview;
  ClusterId active;  // Empty while the service is suspended, as is the next.
  ClusterId latest;  // The cluster that shows how the latest deploy fares.
  std::map<ClusterId, ControllerReport> controllers;  // Of the clusters that have one.
  std::optional<double> target_capacity;              // As configured.
  spec::HttpOptions http;  // With the address that is really listened on.
  bool has_gateway = false;
  std::optional<net::Address> metrics;  // Absent if no port could be had.
  std::string tasks_socket;             // The active cluster's.
  std::string handles_socket;
  std::string tasks_key_file;

  // On one machine.
  int operator_pid = 0;
  std::optional<int> gateway_pid;  // Absent while it is being restarted.
  std::string state_dir;

  // On Kubernetes: the MusterService, as "NAMESPACE/NAME".
  std::string resource;

  // With an empty status and no error, if there is no such controller.
  [[nodiscard]] ControllerReport ReportOf(const ClusterId& cluster) const {
    const auto found = controllers.find(cluster);
    return found == controllers.end() ? ControllerReport{.error = ""} : found->second;
  }
};

}  // namespace muster::service
