#include "engine/kubernetes/manifest.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/json.h"
#include "engine/kubernetes/affinity.h"
#include "kube/code_chunks.h"
#include "kube/own_pod.h"
#include "spec/quantity.h"

namespace muster::engine::pods {
namespace {

using kube::Json;
namespace pod = protocol::pod;

std::string AsQuantity(std::int64_t amount) {
  constexpr std::int64_t kMilli = spec::kResourceUnit / 1000;
  if (amount % spec::kResourceUnit == 0) return std::to_string(amount / spec::kResourceUnit);
  return fmt::format("{}m", (amount + kMilli - 1) / kMilli);
}

bool IsGpu(const std::string& name, const spec::PodConfig& config) {
  return name == KubernetesNameOf("GPU", config) || name.ends_with("/gpu") ||
         (config.shared_gpu && name == config.shared_gpu->resource);
}

// Whether replicas ask for it themselves. What else the template asks for, each Pod gets.
bool IsShared(const std::string& name, const spec::WorkerGroup& group,
              const spec::PodConfig& config) {
  const auto maps_to_it = [&](const auto& entry) { return entry.second == name; };
  return name == "cpu" || name == "memory" || IsGpu(name, config) ||
         group.resources.contains(name) || std::ranges::any_of(config.resource_names, maps_to_it);
}

// As in Ray, a replica may use more CPU and memory than it asks for, up to its template's limits.
void SetResources(Json& resources, const spec::Resources& requests, const spec::WorkerGroup& group,
                  const spec::PodConfig& config) {
  const Json limits = resources["limits"];
  for (const char* kind : {"requests", "limits"}) {
    Json kept = Json::object();
    for (const auto& [name, amount] : resources[kind].items()) {
      if (!IsShared(name, group, config)) kept[name] = amount;
    }
    resources[kind] = std::move(kept);
  }
  resources["requests"].update(
      {{"cpu", "0"}, {"memory", "0"}});  // Left out, they would be the limits.
  for (const auto& [name, amount] : requests) {
    resources["requests"][name] = AsQuantity(amount);
    if (name != "cpu" && name != "memory") resources["limits"][name] = AsQuantity(amount);
  }
  for (const char* name : {"cpu", "memory"}) {
    if (!limits.contains(name)) continue;
    const Json& limit = limits.at(name);
    const auto most =
        spec::ParseQuantity(limit.is_string() ? limit.get<std::string>() : limit.dump());
    const std::int64_t asked = requests.contains(name) ? requests.at(name) : 0;
    resources["limits"][name] = AsQuantity(std::max(most.value_or(0), asked));
  }
}

void Mount(Json& spec, const std::string& name, const char* path, Json source, bool read_only) {
  source["name"] = name;
  spec["volumes"].push_back(std::move(source));
  spec["containers"][0]["volumeMounts"].push_back(
      {{"name", name}, {"mountPath", path}, {"readOnly", read_only}});
}

Json KeyAt(const char* key, const std::string& path) {
  return Json::array({{{"key", key}, {"path", path}}});
}

Json CodeSources(const Chunks& chunks) {
  Json sources = Json::array();
  for (const auto& [digest, names] : chunks) {
    for (int index = 0; const std::string& name : names) {
      const Json items = KeyAt(kube::kChunkKey, fmt::format("{}/{}", digest, index++));
      sources.push_back({{"configMap", {{"name", name}, {"items", items}}}});
    }
  }
  return sources;
}

void AddVolumes(Json& spec, const protocol::PodControllerBootstrap& site, const Chunks& chunks) {
  const Json& mounts = spec["containers"][0]["volumeMounts"];
  const bool has_shm = std::any_of(mounts.begin(), mounts.end(), [](const Json& mount) {
    return kube::TextAt(mount, "/mountPath") == "/dev/shm";
  });
  if (!has_shm)
    Mount(spec, "muster-shm", "/dev/shm", {{"emptyDir", {{"medium", "Memory"}}}}, false);
  Mount(spec, "muster", pod::kTools, {{"emptyDir", Json::object()}}, false);
  const Json secret{{"secretName", kube::Names{site.service}.KeysSecret()},
                    {"items", KeyAt(pod::kReplicaKey, pod::kReplicaKey)}};
  Mount(spec, "muster-keys", pod::kKeys, {{"secret", secret}}, true);
  if (!chunks.empty()) {
    Mount(spec, "muster-code", pod::kCode, {{"projected", {{"sources", CodeSources(chunks)}}}},
          true);
  }
  if (const std::string& cache = site.pods.node_cache; !cache.empty()) {
    Mount(spec, "muster-cache", pod::kCache,
          {{"hostPath", {{"path", cache}, {"type", "DirectoryOrCreate"}}}}, false);
  }
}

Json Installer(const std::string& image, bool with_sdk) {
  return {{"name", "muster-install"},
          {"image", image},
          {"command", Json::array({pod::kRunnerProgram, with_sdk ? "install" : "install-runner"})},
          {"volumeMounts", Json::array({{{"name", "muster"}, {"mountPath", pod::kTools}}})},
          {"terminationMessagePolicy", "FallbackToLogsOnError"},
          {"securityContext",
           {{"runAsNonRoot", true},
            {"runAsUser", kube::kUnprivilegedUser},
            {"allowPrivilegeEscalation", false},
            {"readOnlyRootFilesystem", true},
            {"capabilities", {{"drop", Json::array({"ALL"})}}},
            {"seccompProfile", {{"type", "RuntimeDefault"}}}}}};
}

void AddInstaller(Json& spec, const protocol::PodControllerBootstrap& site, bool with_sdk) {
  Json installer = Installer(site.image, with_sdk);
  if (!site.pull_policy.empty()) installer["imagePullPolicy"] = site.pull_policy;
  // A quota may demand these of every container. They add nothing to what the Pod needs.
  const Json& resources = spec["containers"][0]["resources"];
  for (const char* kind : {"requests", "limits"}) {
    for (const char* name : {"cpu", "memory"}) {
      if (resources[kind].contains(name))
        installer["resources"][kind][name] = resources[kind][name];
    }
  }
  spec["initContainers"].push_back(std::move(installer));
  for (const std::string& name : site.pull_secrets) {
    Json& secrets = spec["imagePullSecrets"];
    const Json secret{{"name", name}};
    if (std::count(secrets.begin(), secrets.end(), secret) == 0) secrets.push_back(secret);
  }
}

// What the template says of Ray's process does not hold for the runner.
void MakeRunner(Json& container, const PodPlan& plan,
                const protocol::PodControllerBootstrap& site) {
  for (const char* key :
       {"args", "ports", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe"}) {
    container.erase(key);
  }
  container.emplace("name", "replica");
  container["command"] = Json::array({pod::kInstalledRunner, "pod"});
  container["terminationMessagePolicy"] = "FallbackToLogsOnError";
  const protocol::PodRunnerBootstrap bootstrap{.cluster = site.cluster,
                                               .port = plan.part.port,
                                               .guard_port = plan.part.port + 1,
                                               .has_gpus = plan.part.resources.contains("GPU"),
                                               .has_cache = !site.pods.node_cache.empty(),
                                               .drivers = site.drivers,
                                               .handles = site.handles,
                                               .rank_lease = plan.part.rank_lease};
  Json& env = container["env"];
  env.push_back({{"name", pod::kBootstrapVariable}, {"value", protocol::Encode(bootstrap)}});
  for (const Json& variable : kube::IdentityVariables()) env.push_back(variable);
}

Json Manifest(const CreatePod& order, const protocol::PodControllerBootstrap& site,
              const kube::Owner& owner, const Chunks& chunks) {
  const Part& part = order.plan.part;
  const auto& group =
      *std::ranges::find(site.pods.groups, part.worker_group, &spec::WorkerGroup::name);
  Json given = Json::parse(group.pod_template);

  kube::Labels labels = kube::Names{site.service}.LabelsOf(kube::role::kReplica, site.cluster);
  labels[kube::kEpochLabel] = std::to_string(part.epoch);
  labels[kSpreadLabel] = DigestOf(part.group).substr(0, 16);
  Json metadata{{"labels", given["metadata"]["labels"]},
                {"annotations", given["metadata"]["annotations"]}};
  metadata.merge_patch(kube::Metadata(order.name, labels, owner));
  metadata["annotations"][kPartAnnotation] = ToJson(part);
  // Else the autoscaler would pass over the node, and never set the taint that moves the replica.
  metadata["annotations"].emplace("cluster-autoscaler.kubernetes.io/safe-to-evict", "true");

  Json& spec = given["spec"];
  spec["restartPolicy"] = "Never";
  MakeRunner(spec.at("containers").at(0), order.plan, site);
  SetResources(spec["containers"][0]["resources"], order.plan.requests, group, site.pods);
  AddInstaller(spec, site, order.needs_sdk);
  // Runners that share a node's network would share their port, so the scheduler must part them.
  if (spec.value("hostNetwork", false)) {
    spec["containers"][0]["ports"].push_back({{"containerPort", pod::kLinkPort}});
  }
  AddVolumes(spec, site, chunks);
  AddAffinity(spec["affinity"], order, labels);
  return {{"metadata", std::move(metadata)}, {"spec", std::move(spec)}};
}

}  // namespace

Json ManifestOf(const CreatePod& pod, const protocol::PodControllerBootstrap& site,
                const kube::Owner& owner, const Chunks& chunks) {
  try {
    return Manifest(pod, site, owner, chunks);
  } catch (const Json::exception& error) {
    throw Error(fmt::format("the template of worker group '{}' is not a Pod's: {}",
                            pod.plan.part.worker_group, error.what()));
  }
}

}  // namespace muster::engine::pods
