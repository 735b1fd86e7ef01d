#include "engine/kubernetes/views.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/json.h"
#include "kube/reading.h"
#include "spec/quantity.h"

namespace muster::engine::pods {
namespace {

using nlohmann::json;

using kube::ConditionOf;
using kube::TextAt;
using kube::ValueAt;

constexpr std::size_t kMaxQuotedBytes = 1000;

// " (Evicted: The node was low on memory.)", or nothing.
std::string Cause(const json& state) {
  std::vector<std::string> words{TextAt(state, "/reason"),
                                 TextAt(state, "/message").substr(0, kMaxQuotedBytes)};
  std::erase(words, "");
  return words.empty() ? "" : fmt::format(" ({})", fmt::join(words, ": "));
}

std::optional<Part> PartOf(const json& pod) {
  const json& annotations = ValueAt(pod, "/metadata/annotations");
  if (!annotations.contains(kPartAnnotation)) return std::nullopt;
  Part part;
  try {
    part = FromJson<Part>(annotations.at(kPartAnnotation).get<std::string>());
  } catch (const Error&) {
    return std::nullopt;
  }
  if (part.format > kPartFormat) {
    throw Error(
        fmt::format("the Pod {} was made by a newer Muster", TextAt(pod, "/metadata/name")));
  }
  const bool sound = part.index >= 0 && part.index < part.count && part.member >= 0 &&
                     part.member < part.count && !part.bundles.empty() &&
                     std::ranges::min(part.bundles) >= 0;
  return sound ? std::optional(std::move(part)) : std::nullopt;
}

std::string HindranceOf(const json& container) {
  const json& waiting = ValueAt(container, "/state/waiting");
  const std::string reason = TextAt(waiting, "/reason");
  if (reason.empty() || reason == "ContainerCreating" || reason == "PodInitializing") return "";
  if (reason.find("Image") == std::string::npos) {
    return fmt::format("its container '{}' cannot be made{}", TextAt(container, "/name"),
                       Cause(waiting));
  }
  return fmt::format(
      "the image {} cannot be pulled{}; check its name, and the template's imagePullSecrets",
      TextAt(container, "/image"), Cause(waiting));
}

std::string HindranceIn(const json& status) {
  for (const char* list : {"/initContainerStatuses", "/containerStatuses"}) {
    for (const json& container : ValueAt(status, list)) {
      if (std::string hindrance = HindranceOf(container); !hindrance.empty()) return hindrance;
    }
  }
  return "";
}

// The kubelet's message is the container's last output, which follows on lines of its own.
std::string DescribeExit(std::string_view what, const json& terminated) {
  const std::string reason = TextAt(terminated, "/reason");
  std::string text =
      reason == "OOMKilled"
          ? fmt::format("{} was killed for using more memory than its limit", what)
          : fmt::format("{} exited with status {}{}", what, terminated.value("exitCode", 0),
                        Cause({{"reason", reason}}));
  std::string output = TextAt(terminated, "/message");
  output.erase(output.find_last_not_of('\n') + 1);
  return output.empty() ? text : text.append("\n").append(output);
}

std::string EndingOf(const json& pod, const json& runner) {
  if (const json& disruption = ConditionOf(pod, "DisruptionTarget");
      TextAt(disruption, "/status") == "True") {
    return "Kubernetes ended its Pod" + Cause(disruption);
  }
  if (!ValueAt(pod, "/metadata/deletionTimestamp").is_null()) return "its Pod was deleted";
  const json& status = ValueAt(pod, "/status");
  const std::string phase = TextAt(status, "/phase");
  const bool over = phase == "Failed" || phase == "Succeeded";
  if (over && !Cause(status).empty()) return "its Pod failed" + Cause(status);
  for (const json& container : ValueAt(status, "/initContainerStatuses")) {
    const json& terminated = ValueAt(container, "/state/terminated");
    if (!over || terminated.is_null() || terminated.value("exitCode", 0) == 0) continue;
    return DescribeExit(fmt::format("its init container '{}'", TextAt(container, "/name")),
                        terminated);
  }
  if (const json& terminated = ValueAt(runner, "/state/terminated"); !terminated.is_null()) {
    return DescribeExit("its container", terminated);
  }
  return over ? "its Pod ended" : "";
}

// The kubelet names the resource only in its message.
bool EvictedForMemory(const json& pod) {
  const auto blames_memory = [](const json& state, std::string_view reason) {
    return TextAt(state, "/reason") == reason &&
           TextAt(state, "/message").find("low on resource: memory") != std::string::npos;
  };
  return blames_memory(ValueAt(pod, "/status"), "Evicted") ||
         blames_memory(ConditionOf(pod, "DisruptionTarget"), "TerminationByKubelet");
}

}  // namespace

Pod ReadPod(const json& object) {
  const json& runner = kube::EntryWith(ValueAt(object, "/status/containerStatuses"), "/name",
                                       TextAt(object, "/spec/containers/0/name"));
  const json& scheduled = ConditionOf(object, "PodScheduled");
  const json& terminated = ValueAt(runner, "/state/terminated");
  Pod pod{
      .name = TextAt(object, "/metadata/name"),
      .uid = TextAt(object, "/metadata/uid"),
      .part = PartOf(object),
      .node = TextAt(object, "/spec/nodeName"),
      .ip = TextAt(object, "/status/podIP"),
      .hindrance = HindranceIn(ValueAt(object, "/status")),
      .ending = EndingOf(object, runner),
      .out_of_memory = TextAt(terminated, "/reason") == "OOMKilled" || EvictedForMemory(object),
      .deleting = !ValueAt(object, "/metadata/deletionTimestamp").is_null(),
      .exited = !terminated.is_null() && TextAt(terminated, "/reason") != "ContainerStatusUnknown"};
  pod.running = !pod.ip.empty() && !ValueAt(runner, "/state/running").is_null();
  if (pod.node.empty() && TextAt(scheduled, "/reason") == "Unschedulable") {
    pod.unschedulable = TextAt(scheduled, "/message").substr(0, kMaxQuotedBytes);
  }
  return pod;
}

Node ReadNode(const json& object) {
  Node node{.name = TextAt(object, "/metadata/name"),
            .ready = kube::IsReady(object),
            .draining = kube::IsDraining(object)};
  if (const json& labels = ValueAt(object, "/metadata/labels"); labels.is_object()) {
    labels.get_to(node.labels);
  }
  node.labels[std::string(spec::kNodeIdLabel)] = node.name;
  for (const auto& entry : ValueAt(object, "/status/allocatable").items()) {
    const auto amount = spec::ParseQuantity(entry.value().get<std::string>()).value_or(0);
    if (amount > 0) node.allocatable[entry.key()] = amount;
  }
  return node;
}

}  // namespace muster::engine::pods
