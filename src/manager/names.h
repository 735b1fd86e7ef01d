// What `muster kube install` makes, and the manager relies on.
#pragma once

#include <string>

namespace muster::manager {

// Its Deployment, ServiceAccount and Lease.
inline constexpr const char* kManager = "muster-manager";

// The ClusterRole that each service's account is given in its own namespace.
inline constexpr const char* kServiceRole = "muster-service";

// The ClusterRoleBinding that lets services read Nodes, of the manager in `space`.
inline std::string NodeReaders(const std::string& space) { return "muster-node-readers-" + space; }

}  // namespace muster::manager
