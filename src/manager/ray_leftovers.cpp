#include "manager/ray_leftovers.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "manager/tree.h"

namespace muster::manager {
namespace {

using spec::Value;
using Test = std::function<bool(Value&)>;

constexpr std::string_view kNoRedis = "Muster keeps its state in Kubernetes, and needs no Redis";
constexpr std::string_view kNoRayNodes = "Muster starts a Pod for each replica, and no Ray nodes";
constexpr std::string_view kNotKubeRay = "only KubeRay reads it";

bool IsAmong(std::string_view word, KeyPath words) {
  return std::ranges::find(words, word) != words.end();
}

Test Keys(std::vector<std::string_view> keys) {
  return [keys = std::move(keys)](Value& entry) { return std::ranges::count(keys, entry.key) > 0; };
}

bool IsRayKey(Value& entry) { return entry.key.starts_with("ray.io/"); }

bool IsRayPort(Value& port) {
  return IsAmong(TextAt(port, {"name"}), {"gcs", "gcs-server", "redis", "dashboard",
                                          "dashboard-agent", "client", "serve", "metrics"}) ||
         IsAmong(TextAt(port, {"containerPort"}),
                 {"6379", "8000", "8080", "8265", "9000", "10001", "52365"});
}

bool IsRayStop(Value& hook) {
  std::string command;
  for (const Value& word : ChildrenAt(hook, {"exec", "command"})) command += word.text + " ";
  return command.find("ray stop") != std::string::npos;
}

bool IsGcsVariable(Value& variable) {
  const std::string name = TextAt(variable, {"name"});
  return name.starts_with("RAY_gcs_") ||
         IsAmong(name, {"RAY_REDIS_ADDRESS", "RAY_external_storage_namespace"});
}

// An entry of a mapping by its key, and an item of a list by its name or port.
std::string TitleOf(Value& value) {
  if (!value.key.empty()) return spec::Quote(value.key);
  const std::string name = TextAt(value, {"name"});
  return spec::Quote(name.empty() ? TextAt(value, {"containerPort"}) : name);
}

class Dropper {
 public:
  explicit Dropper(spec::Findings& findings) : findings_(findings) {}

  void CleanService(Value& service) {
    service.Erase("status");
    if (Value* metadata = service.Find("metadata")) {
      std::erase_if(metadata->children, [](const Value& entry) {
        return !IsAmong(entry.key, {"name", "namespace", "labels", "annotations"});
      });
      Drop(*metadata, "annotations", Keys({"kubectl.kubernetes.io/last-applied-configuration"}),
           "it describes the RayService");
      Drop(*metadata, "annotations", IsRayKey, kNotKubeRay);
    }
    Drop(service, "spec", Keys({"excludeHeadPodFromServeSvc", "managedBy"}), kNotKubeRay);
    if (Value* cluster = At(service, {"spec", "rayClusterConfig"})) CleanCluster(*cluster);
  }

 private:
  void CleanCluster(Value& cluster) {
    DropHere(cluster, Keys({"gcsFaultToleranceOptions"}), kNoRedis);
    DropHere(cluster, Keys({"rayVersion", "enableInTreeAutoscaling", "autoscalerOptions"}),
             kNoRayNodes);
    DropHere(cluster, Keys({"authOptions"}), "the control API always needs its token");
    DropHere(cluster, Keys({"managedBy", "upgradeStrategy"}), kNotKubeRay);
    if (Value* head = cluster.Find("headGroupSpec")) CleanGroup(*head);
    for (Value& group : ChildrenAt(cluster, {"workerGroupSpecs"})) CleanGroup(group);
  }

  void CleanGroup(Value& group) {
    DropHere(group, Keys({"replicas", "minReplicas", "scaleStrategy", "idleTimeoutSeconds"}),
             kNoRayNodes);
    DropHere(group, Keys({"enableIngress"}), "Muster makes no Ingress");
    const Test offers = Keys({"num-cpus", "num-gpus", "memory", "resources", "labels"});
    Drop(group, "rayStartParams", std::not_fn(offers), "`ray start` does not run");
    const auto containers = ChildrenAt(group, {"template", "spec", "containers"});
    if (!containers.empty()) CleanContainer(containers.front());
  }

  void CleanContainer(Value& container) {
    Drop(container, "ports", IsRayPort, "Ray's processes do not run, and gateways take requests");
    DropHere(container, Keys({"livenessProbe", "readinessProbe", "startupProbe"}),
             "Muster checks each replica's health itself");
    DropHere(container, Keys({"command", "args"}),
             "the container runs a replica, so move any set-up into the image or 'runtime_env'");
    Drop(container, "lifecycle", IsRayStop, "it runs `ray stop`");
    // Without Ray's Redis beside them, these credentials are the application's own.
    const bool has_redis = std::ranges::any_of(ChildrenAt(container, {"env"}), [](Value& variable) {
      return TextAt(variable, {"name"}) == "RAY_REDIS_ADDRESS";
    });
    const auto is_for_redis = [&](Value& variable) {
      return IsGcsVariable(variable) ||
             (has_redis &&
              IsAmong(TextAt(variable, {"name"}), {"REDIS_PASSWORD", "REDIS_USERNAME"}));
    };
    Drop(container, "env", is_for_redis, kNoRedis);
  }

  // From what `parent` has under `key`, which goes too if that leaves it empty.
  void Drop(Value& parent, std::string_view key, const Test& unwanted, std::string_view why) {
    Value* holder = parent.Find(key);
    if (holder == nullptr || holder->IsScalar()) return;
    DropHere(*holder, unwanted, why, fmt::format(" from '{}'", key));
    if (holder->children.empty()) parent.Erase(key);
  }

  void DropHere(Value& holder, const Test& unwanted, std::string_view why,
                std::string_view where = "") {
    std::vector<Value> kept;
    std::vector<std::string> titles;
    int line = 0;
    for (Value& child : holder.children) {
      if (unwanted(child)) {
        if (titles.empty()) line = child.line;
        titles.push_back(TitleOf(child));
      } else {
        kept.push_back(std::move(child));
      }
    }
    holder.children = std::move(kept);
    if (titles.empty()) return;
    findings_.Warn(line, fmt::format("dropped {}{}: {}", fmt::join(titles, ", "), where, why));
  }

  spec::Findings& findings_;
};

}  // namespace

void DropRayLeftovers(Value& service, spec::Findings& findings) {
  Dropper(findings).CleanService(service);
}

}  // namespace muster::manager
