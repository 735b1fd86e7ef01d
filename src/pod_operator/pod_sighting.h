// What the operator needs to know of a Pod, and which Pods have to go. Does no I/O.
#pragma once

#include <map>
#include <string>

#include "kube/api.h"
#include "service/record.h"

namespace muster::service {

struct PodSighting {
  std::string uid;
  std::string role;
  ClusterId cluster;
  std::string node;
  std::string container;  // The first.
  std::string address;    // Empty unless it may be running.
  bool ready = false;
  bool terminating = false;
  bool ended = false;
  std::string failure;  // If it has failed, Kubernetes' reason: "OOMKilled (exit code 137)".
  std::string trouble;  // Why it does not run, in Kubernetes' words. Or empty.
  std::map<std::string, std::int64_t> requests;  // By Kubernetes' names, in spec::kResourceUnit.

  bool operator==(const PodSighting&) const = default;
};

using PodsByName = std::map<std::string, PodSighting>;

PodSighting SightPod(const kube::Json& pod);

// Whether it is the replica or controller of a cluster that is being deleted, or is not on record.
bool IsLeftOver(const PodSighting& pod, const Fleet& fleet);

}  // namespace muster::service
