#include "operator/ray_views.h"

#include <boost/algorithm/string/join.hpp>
#include <fmt/core.h>

#include "base/json.h"
#include "operator/api_views.h"
#include "operator/ray_options.h"
#include "operator/url.h"
#include "spec/address.h"
#include "spec/environment.h"

namespace muster::service {
namespace {

using nlohmann::json;

// The release of Ray whose API this is.
constexpr const char* kRayVersion = "2.54.0";
constexpr const char* kHeadNode = "local";
constexpr const char* kProxyName = "SERVE_PROXY_ACTOR-local";

json ActorDetails(const json& node, const json& ip, const json& id, const std::string& name) {
  return {{"node_id", node},    {"node_ip", ip},        {"node_instance_id", ""},  {"actor_id", id},
          {"actor_name", name}, {"worker_id", nullptr}, {"log_file_path", nullptr}};
}

json ReplicaDetails(const protocol::ReplicaStatus& replica, const std::string& app,
                    const std::string& deployment) {
  const bool placed = !replica.node.empty();
  json details =
      ActorDetails(placed ? json(replica.node) : json(), placed ? json(replica.host) : json(),
                   replica.id, fmt::format("SERVE_REPLICA::{}#{}#{}", app, deployment, replica.id));
  details["replica_id"] = replica.id;
  details["state"] = RayName(replica.state);
  details["pid"] = replica.pid != 0 ? json(replica.pid) : json();
  details["start_time_s"] = ViewOf(replica.created_at);
  return details;
}

json DeploymentDetails(const protocol::DeploymentStatus& deployment, const std::string& app) {
  const std::string& name = deployment.target.launch.deployment;
  json replicas = json::array();
  for (const auto& replica : deployment.replicas) {
    replicas.push_back(ReplicaDetails(replica, app, name));
  }
  auto resources = ViewOf(deployment.target.launch.resources);
  resources.try_emplace("CPU", 0);
  return {{"name", name},
          {"status", RayName(deployment.state)},
          {"status_trigger", RayName(deployment.trigger)},
          {"message", deployment.message},
          {"deployment_config", DeploymentConfig(deployment.target)},
          {"target_num_replicas", deployment.target_replicas},
          {"required_resources", resources},
          {"replicas", std::move(replicas)}};
}

// Ray's clients check this against Ray's schema, which demands an import path and a URI.
json DeployedAppConfig(const spec::Submission& submission) {
  if (!submission.declarative || submission.config.import_path.empty()) return nullptr;
  spec::AppConfig config = submission.config;
  spec::RespellSources(config, [](const std::string& source) {
    return source.starts_with('/') ? "file://" + EncodeForUrl(source, "/")
                                   : spec::WithoutSecrets(source);
  });
  return json::parse(config.submitted);
}

json Topology(const protocol::AppStatus& app) {
  if (app.deployments.empty()) return nullptr;
  const std::string& app_name = app.submission.config.name;
  const std::string& ingress = app.deployments.front().target.launch.deployment;
  json nodes;
  for (const auto& deployment : app.deployments) {
    const std::string& name = deployment.target.launch.deployment;
    json callees = json::array();
    for (const std::string& callee : deployment.target.launch.callees) {
      callees.push_back({{"name", callee}, {"app_name", app_name}});
    }
    nodes[name] = {{"name", name},
                   {"app_name", app_name},
                   {"outbound_deployments", std::move(callees)},
                   {"is_ingress", name == ingress}};
  }
  return {{"app_name", app_name}, {"nodes", std::move(nodes)}, {"ingress_deployment", ingress}};
}

json ApplicationDetails(const protocol::AppStatus& app) {
  const spec::AppConfig& config = app.submission.config;
  json deployments = json::object();
  for (const auto& deployment : app.deployments) {
    deployments[deployment.target.launch.deployment] = DeploymentDetails(deployment, config.name);
  }
  return {{"name", config.name},
          {"route_prefix", config.route_prefix},
          {"docs_path", app.docs_path},
          {"status", RayName(app.state)},
          {"message", app.message},
          {"last_deployed_time_s", ViewOf(app.submission.submitted_at)},
          {"deployed_app_config", DeployedAppConfig(app.submission)},
          {"source", SourceOf(app.submission)},
          {"deployments", std::move(deployments)},
          {"external_scaler_enabled", config.external_scaler_enabled},
          {"deployment_topology", Topology(app)}};
}

json PathOrNull(const std::string& path) { return path.empty() ? json() : json(path); }

json HttpOptionsDetails(const spec::HttpOptions& http) {
  const spec::TlsOptions tls = http.tls.value_or(spec::TlsOptions());
  return {{"host", http.host},
          {"port", http.port},
          {"root_path", http.root_path},
          {"request_timeout_s", SecondsOrNull(http.request_timeout)},
          {"keep_alive_timeout_s",
           std::chrono::ceil<std::chrono::seconds>(http.keep_alive_timeout).count()},
          {"ssl_keyfile", PathOrNull(tls.key_file)},
          {"ssl_certfile", PathOrNull(tls.certificate_file)},
          {"ssl_keyfile_password", nullptr},  // It is never shown.
          {"ssl_ca_certs", PathOrNull(tls.ca_file)}};
}

json GrpcOptionsDetails(const spec::GrpcOptions& grpc) {
  return {{"port", grpc.port},
          {"grpc_servicer_functions", grpc.servicers},
          {"request_timeout_s", SecondsOrNull(grpc.request_timeout)}};
}

json TargetGroups(const ServiceStatus& status) {
  json groups = json::array();
  const auto add = [&](const char* protocol, int port) {
    json targets = json::array();
    if (status.has_gateway) {
      targets.push_back(
          {{"ip", "127.0.0.1"}, {"port", port}, {"instance_id", ""}, {"name", kProxyName}});
    }
    groups.push_back({{"targets", targets}, {"route_prefix", "/"}, {"protocol", protocol}});
  };
  add("HTTP", status.http.port);
  if (!status.http.grpc.servicers.empty()) add("gRPC", status.http.grpc.port);
  return groups;
}

}  // namespace

std::string RayVersionJson(const std::string& session) {
  return Dump({{"version", "4"},
               {"ray_version", kRayVersion},
               {"ray_commit", fmt::format("muster-{}", Version())},
               {"session_name", "session_" + session}});
}

std::string RayApplicationsJson(const ServiceStatus& status,
                                const std::optional<std::string>& source) {
  json applications = json::object();
  const ControllerReport report = status.ReportOf(status.latest);
  for (const auto& app : report.status->apps) {
    if (source && source != SourceOf(app.submission)) continue;
    applications[app.submission.config.name] = ApplicationDetails(app);
  }
  json proxy = ActorDetails(kHeadNode, "127.0.0.1", nullptr, kProxyName);
  proxy["status"] = status.has_gateway ? "HEALTHY" : "STARTING";
  return Dump({{"controller_info",
                ActorDetails(kHeadNode, "127.0.0.1", status.latest, "SERVE_CONTROLLER_ACTOR")},
               {"proxy_location", "EveryNode"},
               {"http_options", HttpOptionsDetails(status.http)},
               {"grpc_options", GrpcOptionsDetails(status.http.grpc)},
               {"proxies", {{kHeadNode, proxy}}},
               {"applications", std::move(applications)},
               {"target_capacity", status.target_capacity},
               {"target_groups", TargetGroups(status)}});
}

std::string ConfigJson(const Intent& intent) {
  std::vector<std::string> apps;
  for (const spec::Submission& app : intent.apps) {
    if (app.declarative) apps.push_back(app.config.submitted);
  }
  json config = json::object();
  const spec::HttpOptions unset;
  const spec::HttpOptions& http = intent.http;
  if (http.host != unset.host) config["http_options"]["host"] = http.host;
  if (http.port != unset.port) config["http_options"]["port"] = http.port;
  const json details = HttpOptionsDetails(http);
  for (const char* key : {"ssl_certfile", "ssl_keyfile", "ssl_ca_certs"}) {
    if (!details.at(key).is_null()) config["http_options"][key] = details.at(key);
  }
  if (!http.root_path.empty()) config["http_options"]["root_path"] = http.root_path;
  if (http.grpc != unset.grpc) config["grpc_options"] = GrpcOptionsDetails(http.grpc);
  if (http.request_timeout) {
    config["http_options"]["request_timeout_s"] = SecondsOrNull(http.request_timeout);
  }
  if (http.keep_alive_timeout != unset.keep_alive_timeout) {
    config["http_options"]["keep_alive_timeout_s"] = ToSeconds(http.keep_alive_timeout);
  }
  const json submitted = json::parse(intent.submitted);
  for (const char* key : {"logging_config", "service"}) {
    if (submitted.contains(key)) config[key] = submitted[key];
  }
  if (!http.access_log) config["logging_config"]["enable_access_log"] = false;
  if (intent.target_capacity) config["target_capacity"] = *intent.target_capacity;
  // The applications stay text, since a JSON library would round their large integers.
  std::string text = "{";
  for (const auto& [key, value] : config.items())
    text += fmt::format(R"("{}":{},)", key, Dump(value));
  return text + R"("applications":[)" + boost::join(apps, ",") + "]}";
}

}  // namespace muster::service
