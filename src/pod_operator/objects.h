// The Kubernetes objects that a service's record calls for. Does no I/O.
#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "kube/names.h"
#include "protocol/pod.h"
#include "spec/service.h"

namespace muster::service {

// What never changes for an operator.
struct Site {
  kube::Names names;
  std::string space;
  std::string image;  // Muster's own.
  kube::Owner resource;
  // How the operator's own Pod pulls the image. May be empty.
  std::string pull_policy;
  kube::Json pull_secrets;
};

struct WantedObject {
  kube::Kind kind;
  kube::Json body;
};

// The gateways, every Service but the clusters', and the disruption budgets.
std::vector<WantedObject> FrontDoorObjects(const Site& site, const spec::FrontDoor& front_door);

// The options in force, as a gateway's Pod needs them.
spec::HttpOptions HttpOptionsInPods(spec::HttpOptions http, const spec::FrontDoor& front_door);

WantedObject ControllerService(const Site& site, const ClusterId& cluster,
                               const kube::Owner& anchor);
WantedObject ControllerDeployment(const Site& site,
                                  const protocol::PodControllerBootstrap& bootstrap,
                                  const kube::Owner& anchor);

}  // namespace muster::service
