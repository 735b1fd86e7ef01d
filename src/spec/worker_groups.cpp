// `rayClusterConfig` on Kubernetes, where its groups describe the replicas' Pods.

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <utility>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include "spec/labels.h"
#include "spec/manifest.h"
#include "spec/quantity.h"
#include "spec/rules.h"
#include "spec/tree_builder.h"

namespace muster::spec {
namespace {

constexpr int kUncapped = std::numeric_limits<int>::max();  // KubeRay's default `maxReplicas`.
constexpr std::string_view kNoRayNodes = "Muster starts a Pod for each replica, and no Ray nodes";

// The container resources that KubeRay reports to Ray, and under which names.
constexpr auto kRayNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cpu", "CPU"},
    {"memory", "memory"},
    {"google.com/tpu", "TPU"},
    {"aws.amazon.com/neuroncore", "neuron_cores"},
});

std::string RayNameOf(const std::string& resource, const PodConfig& pods) {
  for (const auto& [ray_name, extended] : pods.resource_names) {
    if (extended == resource) return ray_name;
  }
  for (const auto& [known, ray_name] : kRayNames) {
    if (known == resource) return std::string(ray_name);
  }
  return resource.ends_with("/gpu") || resource.starts_with("nvidia.com/mig-") ? "GPU" : "";
}

// Ray's start parameters are words for a shell, so their JSON comes in quotes and escaped.
std::optional<Value> ReadShellJson(const Field& field) {
  std::string text = boost::trim_copy_if(field.value().text, boost::is_any_of("\"' "));
  boost::replace_all(text, "\\\"", "\"");
  if (!IsJson(text)) return std::nullopt;  // As YAML, it could hold aliases of its own.
  Findings ignored("");
  auto value = ReadDocument(text, ignored);
  if (!value || value->kind != Kind::kMap) return std::nullopt;
  MoveToLine(*value, field.value().line);
  value->key = field.value().key;
  return value;
}

Value PairsOf(const Value& text) {
  Value map{.kind = Kind::kMap, .line = text.line, .key = text.key};
  std::vector<std::string> pairs;
  boost::split(pairs, boost::trim_copy_if(text.text, boost::is_any_of("\"' ")),
               boost::is_any_of(","));
  for (const std::string& pair : pairs) {
    if (pair.empty()) continue;
    const std::size_t equals = std::min(pair.find('='), pair.size());
    map.children.push_back(
        {.kind = Kind::kString,
         .line = text.line,
         .key = boost::trim_copy(pair.substr(0, equals)),
         .text = boost::trim_copy(pair.substr(std::min(equals + 1, pair.size())))});
  }
  return map;
}

class GroupReader {
 public:
  explicit GroupReader(PodConfig& pods) : pods_(pods) {}

  WorkerGroup ReadWorkers(const Field& field) && {
    int max_replicas = kUncapped;
    int hosts = 1;
    bool suspend = false;
    Read(field, {{"groupName", Name(group_.name), Use::kRequired},
                 {"maxReplicas", Integer(max_replicas, 0, kUncapped)},
                 {"numOfHosts", Integer(hosts, 1, kMaxGangSize)},
                 {"suspend", Boolean(suspend)},
                 {"replicas", Unread},
                 {"minReplicas", Unread},
                 {"scaleStrategy", NoEffect(kNoRayNodes)},
                 {"idleTimeoutSeconds", NoEffect(kNoRayNodes)},
                 {"priority", NoEffect("groups are tried in their order", {"0"})}});
    if (max_replicas < kUncapped / hosts) group_.max_pods = max_replicas * hosts;
    if (suspend) group_.max_pods = 0;
    return Finish();
  }

  // A head with no workers beside it stands in for them.
  WorkerGroup ReadHead(const Field& field, FrontDoor& front_door) && {
    const auto head_service = With(ReadServiceObject, front_door.head_service);
    Read(field, {{"headService", head_service},
                 {"serviceType", NoEffect("'serveService' sets the type", {"ClusterIP"})},
                 {"enableIngress", NoEffect("Muster makes no Ingress", {"false"})},
                 {"replicas", Unread}});
    group_.name = "headgroup";
    if (!pods_.groups.empty()) {
      group_.max_pods = 1;
      group_.runs_work = !stated_.contains("CPU") || stated_.at("CPU") != 0;
    } else if (stated_.contains("CPU") && stated_.at("CPU") == 0) {
      stated_.erase("CPU");
    }
    return Finish();
  }

 private:
  static void Unread(const Field&) {}

  void Read(const Field& field, std::vector<Key> keys) {
    keys.insert(keys.end(),
                {{"template", std::bind_front(&GroupReader::ReadTemplate, this), Use::kRequired},
                 {"rayStartParams", Unread},
                 {"resources", Unread},
                 {"labels", Unread}});
    if (!field.ReadKeys(keys)) return;
    // In this order, since the later ones win.
    if (const auto parameters = field.Find("rayStartParams")) ReadStartParameters(*parameters);
    if (const auto resources = field.Find("resources")) ReadStated(*resources);
    if (const auto labels = field.Find("labels")) ReadLabels(*labels, group_.labels);
  }

  void ReadTemplate(const Field& field) {
    group_.pod_template = field.AsJson().value_or("{}");
    const auto container = FirstContainer(field);
    if (!container || !container->FindSet("image")) {
      return field.Error("needs a container with an 'image', under 'spec' and 'containers'");
    }
    const auto resources = container->FindSet("resources");
    for (const char* bound : {"requests", "limits"}) {
      const auto amounts = resources ? resources->FindSet(bound) : std::nullopt;
      if (amounts) amounts->ForEachEntry(std::bind_front(&GroupReader::ReadOffer, this));
    }
  }

  void ReadOffer(const Field& entry) {
    const std::string& resource = entry.value().key;
    const std::string name = RayNameOf(resource, pods_);
    const std::int64_t amount = QuantityOf(entry);
    if (name.empty() || amount == 0) return;
    // Ray counts whole CPUs.
    const bool has_part = name == "CPU" && amount % kResourceUnit != 0;
    group_.resources[name] = has_part ? amount - amount % kResourceUnit + kResourceUnit : amount;
    if (resource.find('/') != std::string::npos && resource != "nvidia.com/gpu") {
      pods_.resource_names.emplace(name, resource);
    }
  }

  // The other parameters are ports and flags of Ray's own processes.
  void ReadStartParameters(const Field& field) {
    field.ForEachEntry([&](const Field& entry) {
      Value& value = entry.value();
      if (value.key == "num-cpus") stated_["CPU"] = QuantityOf(entry);
      if (value.key == "num-gpus") stated_["GPU"] = QuantityOf(entry);
      if (value.key == "memory") stated_["memory"] = QuantityOf(entry);
      if (value.key != "resources" && value.key != "labels") return;
      if (value.kind == Kind::kString && !entry.AsText()) return;
      Value written = value;
      if (value.key == "resources") {
        if (auto amounts = ReadShellJson(entry)) value = std::move(*amounts);
        ReadStated(entry);
      } else {
        if (value.IsScalar()) value = ReadShellJson(entry).value_or(PairsOf(value));
        ReadLabels(entry, group_.labels);
      }
      value = std::move(written);
    });
  }

  void ReadStated(const Field& field) {
    field.ForEachEntry([&](const Field& entry) {
      const std::string& name = entry.value().key;
      const std::string ray_name = RayNameOf(name, pods_);
      stated_[ray_name.empty() ? name : ray_name] = QuantityOf(entry);
    });
  }

  static std::int64_t QuantityOf(const Field& field) {
    const auto amount = ParseQuantity(field.value().text);
    if (!amount) field.Expected("a quantity, such as 2, 500m or 4Gi");
    return amount.value_or(0);
  }

  WorkerGroup Finish() {
    for (const auto& [name, amount] : stated_) group_.resources[name] = amount;
    std::erase_if(group_.resources, [](const auto& entry) { return entry.second == 0; });
    group_.labels.emplace("ray.io/node-group", group_.name);
    return std::move(group_);
  }

  PodConfig& pods_;
  WorkerGroup group_;
  Resources stated_;  // These may be zero.
};

void ReadWorkerGroups(const Field& field, PodConfig& pods) {
  std::set<std::string> names;
  field.ForEachItem("a worker group", [&](const Field& item) {
    WorkerGroup group = GroupReader(pods).ReadWorkers(item);
    if (!group.name.empty() && !names.insert(group.name).second) {
      item.Error(fmt::format("named {} is already listed", Quote(group.name)));
    }
    pods.groups.push_back(std::move(group));
  });
}

}  // namespace

void ReadGroups(const Field& field, PodConfig& pods, FrontDoor& front_door) {
  const Rule read_later = [](const Field&) {};
  const bool is_map = field.ReadKeys({
      {"workerGroupSpecs", With(ReadWorkerGroups, pods)},
      {"headGroupSpec", read_later},
      {"rayVersion", read_later},  // Only a part of the cluster's identity.
      {"enableInTreeAutoscaling", NoEffect(kNoRayNodes, {"true", "false"})},
      {"autoscalerOptions", NoEffect(kNoRayNodes)},
      {"upgradeStrategy", NoEffect("the one under 'spec' decides")},
      {"suspend", NoEffect("the one under 'spec' decides", {"false"})},
      {"gcsFaultToleranceOptions", NoEffect("Muster keeps its state in Kubernetes")},
      {"authOptions", NoEffect("the control API always needs its token")},
      {"headServiceAnnotations", NoEffect("'headService' carries its own")},
      {"managedBy", NoEffect("Muster manages the service itself")},
  });
  if (const auto head = field.Find("headGroupSpec")) {
    pods.groups.push_back(GroupReader(pods).ReadHead(*head, front_door));
  }
  if (is_map && pods.groups.empty()) {
    field.Error("needs 'workerGroupSpecs', whose Pod templates name the replicas' image");
  }
}

}  // namespace muster::spec
