#include "engine/kubernetes/sizing.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

namespace muster::engine::pods {
namespace {

using spec::kResourceUnit;

std::int64_t AmountOf(const spec::Resources& resources, const std::string& name) {
  const auto found = resources.find(name);
  return found == resources.end() ? 0 : found->second;
}

// The larger of its shares of the template's CPUs and GPUs, applied to the template's memory.
std::int64_t MemoryShare(const spec::Resources& resources, const spec::WorkerGroup& group) {
  double share = 0;
  for (const char* name : {"CPU", "GPU"}) {
    const std::int64_t offered = AmountOf(group.resources, name);
    if (offered > 0) share = std::max(share, 1.0 * AmountOf(resources, name) / offered);
  }
  const std::int64_t bytes = AmountOf(group.resources, "memory") / kResourceUnit;
  return std::llround(std::min(share, 1.0) * bytes) * kResourceUnit;
}

// Lower is closer: it lacks no kind of resource, and has enough of each.
auto DistanceOf(const spec::Resources& resources, const spec::WorkerGroup& group) {
  bool lacks = false;
  bool too_small = false;
  for (const auto& [name, amount] : resources) {
    const std::int64_t offered = AmountOf(group.resources, name);
    lacks = lacks || (offered == 0 && name != "CPU" && name != "memory");
    too_small = too_small || (offered > 0 && offered < amount);
  }
  return std::tuple(lacks, too_small);
}

}  // namespace

std::string KubernetesNameOf(const std::string& resource, const spec::PodConfig& config) {
  if (const auto found = config.resource_names.find(resource);
      found != config.resource_names.end()) {
    return found->second;
  }
  if (resource == "CPU") return "cpu";
  if (resource == "GPU") return "nvidia.com/gpu";
  return resource == "memory" || resource.find('/') != std::string::npos ? resource : "";
}

spec::Resources UnderRayNames(const spec::Resources& allocatable, const spec::PodConfig& config) {
  std::vector<std::string> candidates{"CPU", "GPU"};
  for (const auto& [resource, name] : config.resource_names) candidates.push_back(resource);
  for (const auto& [name, amount] : allocatable) candidates.push_back(name);
  spec::Resources resources;
  for (const std::string& resource : candidates) {
    const std::int64_t amount = AmountOf(allocatable, KubernetesNameOf(resource, config));
    if (amount > 0) resources[resource] = amount;
  }
  return resources;
}

std::variant<spec::Resources, Refusal> RequestsFor(const spec::Resources& resources,
                                                   const spec::WorkerGroup& group,
                                                   const spec::PodConfig& config) {
  spec::Resources requests;
  for (const auto& [resource, amount] : resources) {
    const std::string name = KubernetesNameOf(resource, config);
    const std::string need = fmt::format("needs {} {}", spec::FormatAmount(amount), resource);
    if (name.empty()) {
      if (group.resources.contains(resource)) continue;  // It only marks the group.
      return Refusal{need + ", which no worker group offers",
                     "add it to a group's resources, or "
                     "name an extended resource for it in kubernetes.resourceNames"};
    }
    if (name == "cpu" || name == "memory" || amount % kResourceUnit == 0) {
      requests[name] += amount;
    } else if (resource == "GPU" && config.shared_gpu) {
      const std::int64_t shares = amount * config.shared_gpu->shares_per_gpu;
      requests[config.shared_gpu->resource] =
          (shares + kResourceUnit - 1) / kResourceUnit * kResourceUnit;
    } else {
      return Refusal{
          fmt::format("{}, but Kubernetes gives a Pod only whole units of {}", need, name),
          fmt::format(
              "ask for a whole number{}",
              resource == "GPU" ? ", or name a shared resource in kubernetes.sharedGpu" : "")};
    }
  }
  if (const std::int64_t share = MemoryShare(resources, group); share > 0) {
    requests.try_emplace("memory", share);
  }
  return requests;
}

std::vector<const spec::WorkerGroup*> ClosestGroups(const spec::Resources& resources,
                                                    std::vector<const spec::WorkerGroup*> groups) {
  if (groups.empty()) return groups;
  const auto distance = [&](const spec::WorkerGroup* group) {
    return DistanceOf(resources, *group);
  };
  const auto least = distance(std::ranges::min(groups, {}, distance));
  std::erase_if(groups, [&](const auto* group) { return distance(group) != least; });
  // Work without GPUs goes to their nodes last.
  std::ranges::sort(groups, {}, [&](const spec::WorkerGroup* group) {
    return std::pair(!resources.contains("GPU") && group->resources.contains("GPU"), group);
  });
  return groups;
}

void Usage::Add(const spec::Resources& of_one_pod) {
  for (const auto& [name, amount] : of_one_pod) resources[name] += amount;
  if (!of_one_pod.empty()) ++pods;
}

void Usage::Remove(const spec::Resources& of_one_pod) {
  for (const auto& [name, amount] : of_one_pod) resources[name] -= amount;
  if (!of_one_pod.empty()) --pods;
}

bool WithinCap(const Usage& usage, const spec::WorkerGroup& group) {
  if (!group.max_pods) return true;
  if (!group.resources.contains("CPU") && usage.pods > *group.max_pods) return false;
  return std::ranges::all_of(group.resources, [&](const auto& offered) {
    return AmountOf(usage.resources, offered.first) <= 1.0 * offered.second * *group.max_pods;
  });
}

}  // namespace muster::engine::pods
