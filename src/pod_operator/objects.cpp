#include "pod_operator/objects.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "kube/own_pod.h"
#include "protocol/pod_site.h"

namespace muster::service {
namespace {

namespace pod = protocol::pod;
using kube::Json;

constexpr const char* kTlsFolder = "/var/run/muster/tls";
constexpr const char* kHostLabel = "kubernetes.io/hostname";

// After an outage of the API server, kube-proxy can go by old endpoints for another minute.
constexpr Duration kDrainOvertime = std::chrono::minutes(2);

// A gateway that has no request left ends sooner.
constexpr Duration kTimeForLastRequests = std::chrono::minutes(5);

// No number of ready replicas reaches it, so none is ever evicted: the controller moves them.
constexpr int kUnreachableMinimum = 1'000'000'000;

Json ServicePort(const char* name, int port) {
  return {{"name", name}, {"port", port}, {"targetPort", port}, {"protocol", "TCP"}};
}

WantedObject ServiceFor(const std::string& name, const kube::Labels& pods, Json::array_t ports,
                        const kube::Owner& owner) {
  return {kube::kService,
          {{"metadata", kube::Metadata(name, pods, owner)},
           {"spec", {{"selector", pods}, {"ports", std::move(ports)}}}}};
}

Json DeploymentFor(const Site& site, const std::string& name, const kube::OwnPod& own, int count,
                   const kube::Owner& owner) {
  Json deployment = kube::OwnDeployment(name, own, count, owner);
  Json& pod_spec = deployment["spec"]["template"]["spec"];
  if (!site.pull_policy.empty()) pod_spec["containers"][0]["imagePullPolicy"] = site.pull_policy;
  if (!site.pull_secrets.empty()) pod_spec["imagePullSecrets"] = site.pull_secrets;
  return deployment;
}

// Mappings merge. A list's items merge by name, and the rest are added, unless they are words.
void Overlay(Json& base, const Json& top) {
  if (base.is_object() && top.is_object()) {
    for (const auto& [key, value] : top.items()) Overlay(base[key], value);
  } else if (base.is_array() && top.is_array() && !top.empty() && top.front().is_object()) {
    for (const Json& item : top) {
      const std::string name = kube::TextAt(item, "/name");
      const auto twin = std::find_if(base.begin(), base.end(), [&](const Json& known) {
        return !name.empty() && kube::TextAt(known, "/name") == name;
      });
      twin == base.end() ? base.push_back(item) : Overlay(*twin, item);
    }
  } else if (!top.is_null() || base.is_null()) {
    base = top;
  }
}

// The ports of a Ray Service that lead to Serve. The others were for Ray's own processes.
Json GatewayPortsOf(const Json& written, bool serves_only) {
  Json ports = Json::array();
  for (Json port : written) {
    if (!port.is_object()) continue;
    const std::string name = kube::TextAt(port, "/name");
    const Json target = port.value("targetPort", port.value("port", Json()));
    const bool is_grpc = target == pod::kGrpcPort || name.find("grpc") != std::string::npos;
    if (!serves_only && !is_grpc && target != pod::kHttpPort && name != "serve") continue;
    port["targetPort"] = is_grpc ? pod::kGrpcPort : pod::kHttpPort;
    port.emplace("protocol", "TCP");
    ports.push_back(std::move(port));
  }
  return ports;
}

// A Service as the user describes it, before the gateways.
WantedObject Customised(WantedObject service, const Json& written, bool serves_only) {
  Json& body = service.body;
  const Json metadata = written.value("metadata", Json::object());
  for (const char* key : {"labels", "annotations"}) {
    if (!metadata.contains(key) || !metadata[key].is_object()) continue;
    for (const auto& [name, value] : metadata[key].items())
      body["metadata"][key].emplace(name, value);
  }
  if (metadata.contains("name")) body["metadata"]["name"] = metadata["name"];
  Json spec = written.value("spec", Json::object());
  Json ports = GatewayPortsOf(spec.value("ports", Json::array()), serves_only);
  spec["ports"] = ports.empty() ? body["spec"]["ports"] : std::move(ports);
  spec["selector"] = body["spec"]["selector"];
  body["spec"] = std::move(spec);
  return service;
}

// Only a wish, since one node with room is better than no second gateway.
void SpreadOverNodes(const kube::Labels& labels, Json& pod_spec) {
  const Json peers{{"matchLabels", labels}};
  pod_spec["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]
      .push_back({{"weight", 100},
                  {"podAffinityTerm", {{"topologyKey", kHostLabel}, {"labelSelector", peers}}}});
  pod_spec["topologySpreadConstraints"].push_back(
      {{"maxSkew", 1},
       {"topologyKey", kHostLabel},
       {"whenUnsatisfiable", "ScheduleAnyway"},
       {"labelSelector", peers},
       {"matchLabelKeys", Json::array({"pod-template-hash"})}});
}

void LayTemplateOver(Json& pod_template, Json written) {
  const Json::json_pointer container("/spec/containers/0");
  if (written.contains(container) && written[container].is_object()) {
    written[container]["name"] = pod_template[container]["name"];
  }
  const Json labels = pod_template["metadata"]["labels"];
  Overlay(pod_template, written);
  Overlay(pod_template, {{"metadata", {{"labels", labels}}}});
}

WantedObject GatewayDeployment(const Site& site, const spec::FrontDoor& front_door) {
  const protocol::PodGatewayBootstrap bootstrap{.drain_window = front_door.drain_window,
                                                .drain_overtime = kDrainOvertime};
  kube::OwnPod gateway{.image = site.image,
                       .arguments = {"pod-gateway"},
                       .labels = site.names.LabelsOf(kube::role::kGateway),
                       .keys_secret = site.names.KeysSecret(),
                       .bootstrap = protocol::Encode(bootstrap),
                       .ports = {{"serve", pod::kHttpPort}, {"grpc", pod::kGrpcPort}},
                       .cpu = "100m",
                       .grace = front_door.drain_window + kDrainOvertime + kTimeForLastRequests};
  if (!front_door.tls_secret.empty()) gateway.secrets[kTlsFolder] = front_door.tls_secret;
  Json body =
      DeploymentFor(site, site.names.Gateway(), gateway, front_door.gateways, site.resource);
  Json& pod_template = body["spec"]["template"];
  pod_template["spec"]["containers"][0]["readinessProbe"] = {
      {"httpGet", {{"path", "/ready"}, {"port", pod::kReadinessPort}}},
      {"periodSeconds", 1},
      {"timeoutSeconds", 3},
      {"failureThreshold", 3}};
  SpreadOverNodes(gateway.labels, pod_template["spec"]);
  LayTemplateOver(pod_template, Json::parse(front_door.gateway_template));
  return {kube::kDeployment, std::move(body)};
}

WantedObject BudgetFor(const Site& site, const char* role, Json spec) {
  const kube::Labels labels = site.names.LabelsOf(role);
  spec["selector"]["matchLabels"] = labels;
  const std::string name = fmt::format("{}-{}", site.names.service, role);
  return {kube::kDisruptionBudget,
          {{"metadata", kube::Metadata(name, labels, site.resource)}, {"spec", std::move(spec)}}};
}

}  // namespace

std::vector<WantedObject> FrontDoorObjects(const Site& site, const spec::FrontDoor& front_door) {
  const kube::Names& names = site.names;
  const kube::Labels gateways = names.LabelsOf(kube::role::kGateway);
  const WantedObject serve = ServiceFor(
      names.ServeService(), gateways,
      {ServicePort("serve", pod::kHttpPort), ServicePort("grpc", pod::kGrpcPort)}, site.resource);
  std::vector<WantedObject> objects{
      GatewayDeployment(site, front_door),
      ServiceFor(names.HandlesService(), gateways, {ServicePort("handles", pod::kHandlePort)},
                 site.resource),
      ServiceFor(names.ControlService(), names.LabelsOf(kube::role::kOperator),
                 {ServicePort("control", pod::kControlApiPort)}, site.resource),
      BudgetFor(site, kube::role::kGateway,
                {{"maxUnavailable", 1}, {"unhealthyPodEvictionPolicy", "AlwaysAllow"}}),
      BudgetFor(site, kube::role::kReplica, {{"minAvailable", kUnreachableMinimum}})};
  // Of two Services with one name, the first counts.
  for (const WantedObject& service :
       {Customised(serve, Json::parse(front_door.serve_service), /*serves_only=*/true), serve,
        Customised(serve, Json::parse(front_door.head_service), /*serves_only=*/false)}) {
    const bool taken = std::ranges::any_of(objects, [&](const WantedObject& other) {
      return other.kind.name == service.kind.name &&
             kube::NameOf(other.body) == kube::NameOf(service.body);
    });
    if (!taken && !kube::NameOf(service.body).empty()) objects.push_back(service);
  }
  return objects;
}

spec::HttpOptions HttpOptionsInPods(spec::HttpOptions http, const spec::FrontDoor& front_door) {
  http.grpc.port = pod::kGrpcPort;
  if (!front_door.tls_secret.empty()) {
    http.tls = {.certificate_file = fmt::format("{}/tls.crt", kTlsFolder),
                .key_file = fmt::format("{}/tls.key", kTlsFolder)};
  }
  return http;
}

WantedObject ControllerService(const Site& site, const ClusterId& cluster,
                               const kube::Owner& anchor) {
  return ServiceFor(
      site.names.Cluster(cluster), site.names.LabelsOf(kube::role::kController, cluster),
      {ServicePort("link", pod::kLinkPort), ServicePort("drivers", pod::kDriverPort)}, anchor);
}

WantedObject ControllerDeployment(const Site& site,
                                  const protocol::PodControllerBootstrap& bootstrap,
                                  const kube::Owner& anchor) {
  const kube::OwnPod controller{
      .image = site.image,
      .arguments = {"pod-controller"},
      .labels = site.names.LabelsOf(kube::role::kController, bootstrap.cluster),
      .account = site.names.Account(),
      .keys_secret = site.names.KeysSecret(),
      .bootstrap = protocol::Encode(bootstrap)};
  return {kube::kDeployment,
          DeploymentFor(site, site.names.Cluster(bootstrap.cluster), controller, 1, anchor)};
}

}  // namespace muster::service
