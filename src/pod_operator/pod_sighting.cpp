#include "pod_operator/pod_sighting.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "kube/names.h"
#include "kube/reading.h"
#include "spec/quantity.h"

namespace muster::service {
namespace {

std::string ContainerTrouble(const kube::Json& status) {
  std::string reason = kube::TextAt(status, "/state/waiting/reason");
  if (reason.empty() || reason == "ContainerCreating") return reason;
  std::string detail = kube::TextAt(status, "/lastState/terminated/message");
  if (detail.empty()) detail = kube::TextAt(status, "/state/waiting/message");
  constexpr std::size_t kMaxDetailBytes = 500;
  if (detail.size() > kMaxDetailBytes) detail.erase(0, detail.size() - kMaxDetailBytes);
  return fmt::format("{}: {}", reason, detail);
}

std::string FailureOfPod(const kube::Json& pod) {
  // The Pod has a reason of its own only if the kubelet has ended it, as in an eviction.
  if (const std::string reason = kube::TextAt(pod, "/status/reason"); !reason.empty()) {
    return fmt::format("{} ({})", reason, kube::TextAt(pod, "/status/message"));
  }
  const kube::Json& status = kube::EntryWith(kube::ValueAt(pod, "/status/containerStatuses"),
                                             "/name", kube::TextAt(pod, "/spec/containers/0/name"));
  const kube::Json& code = kube::ValueAt(status, "/state/terminated/exitCode");
  if (code.is_null()) return "no reason was given";
  return fmt::format("{} (exit code {})", kube::TextAt(status, "/state/terminated/reason"),
                     code.dump());
}

}  // namespace

PodSighting SightPod(const kube::Json& pod) {
  PodSighting sighting{.uid = kube::UidOf(pod),
                       .role = kube::LabelOf(pod, kube::kRoleLabel),
                       .cluster = kube::LabelOf(pod, kube::kClusterLabel),
                       .node = kube::TextAt(pod, "/spec/nodeName"),
                       .container = kube::TextAt(pod, "/spec/containers/0/name"),
                       .terminating = !kube::TextAt(pod, "/metadata/deletionTimestamp").empty()};
  const std::string phase = kube::TextAt(pod, "/status/phase");
  if (phase == "Failed") sighting.failure = FailureOfPod(pod);
  sighting.ended = phase == "Succeeded" || phase == "Failed";
  if (sighting.ended) return sighting;
  sighting.address = kube::TextAt(pod, "/status/podIP");
  sighting.ready = kube::IsReady(pod);
  const kube::Json& scheduled = kube::ConditionOf(pod, "PodScheduled");
  if (kube::TextAt(scheduled, "/reason") == "Unschedulable") {
    sighting.trouble = "Unschedulable: " + kube::TextAt(scheduled, "/message");
  }
  for (const kube::Json& status : kube::ValueAt(pod, "/status/containerStatuses")) {
    if (sighting.trouble.empty()) sighting.trouble = ContainerTrouble(status);
  }
  for (const kube::Json& container : kube::ValueAt(pod, "/spec/containers")) {
    const kube::Json& requests = kube::ValueAt(container, "/resources/requests");
    for (const auto& [name, quantity] : requests.items()) {
      sighting.requests[name] += spec::ParseQuantity(kube::TextAt(quantity, "")).value_or(0);
    }
  }
  return sighting;
}

bool IsLeftOver(const PodSighting& pod, const Fleet& fleet) {
  if (pod.role != kube::role::kReplica && pod.role != kube::role::kController) return false;
  const ClusterRecord* cluster = fleet.Find(pod.cluster);
  return cluster == nullptr || cluster->role == Role::kDeleting;
}

}  // namespace muster::service
