#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <fmt/core.h>

#include "metrics/families.h"

namespace muster::metrics {
namespace {

using protocol::Via;

// Each is among protocol::Latencies::kBoundsMs.
constexpr auto kRayBoundsMs = std::to_array<double>(
    {1, 2, 5, 10, 20, 50, 100, 200, 300, 400, 500, 1e3, 2e3, 5e3, 1e4, 6e4, 12e4, 3e5, 6e5});

constexpr auto kGrpcCodeNames = std::to_array<std::string_view>(
    {"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND",
     "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED",
     "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"});

struct ProxyFamilies {
  Family requests;
  Family latency;
  Family errors;
  Family deployment_errors;
  Family ongoing;
};

constexpr ProxyFamilies kHttpFamilies{
    {"ray_serve_num_http_requests_total", "HTTP requests that have ended."},
    {"ray_serve_http_request_latency_ms", "From an HTTP request's head to its reply's end."},
    {"ray_serve_num_http_error_requests_total", "HTTP requests with a status from 400 on."},
    {"ray_serve_num_deployment_http_error_requests_total", "The same, by ingress deployment."},
    {"ray_serve_num_ongoing_http_requests", "HTTP requests that are queued or running."}};
constexpr ProxyFamilies kGrpcFamilies{
    {"ray_serve_num_grpc_requests_total", "gRPC calls that have ended."},
    {"ray_serve_grpc_request_latency_ms", "From a gRPC call's beginning to its end."},
    {"ray_serve_num_grpc_error_requests_total", "gRPC calls with a code other than OK."},
    {"ray_serve_num_deployment_grpc_error_requests_total", "The same, by ingress deployment."},
    {"ray_serve_num_ongoing_grpc_requests", "gRPC calls that are queued or running."}};
constexpr Family kProxyStatus{"ray_serve_proxy_status",
                              "A gateway's state: 2 healthy, 3 unhealthy, 4 draining."};

constexpr Family kHandleRequests{"ray_serve_handle_request_counter_total",
                                 "Requests and handle calls that came for a deployment."};
constexpr Family kRouterRequests{"ray_serve_num_router_requests_total", kHandleRequests.help};
constexpr Family kQueued{"ray_serve_deployment_queued_queries",
                         "Requests that wait for a replica."};
constexpr Family kAtReplicas{"ray_serve_num_ongoing_requests_at_replicas",
                             "Requests that replicas are working on."};
constexpr Family kWaits{"ray_serve_request_router_fulfillment_time_ms",
                        "How long requests waited for a replica."};
constexpr Family kRetries{"muster_request_retries_total",
                          "Times that a request was queued again: its replica refused it or died."};
constexpr Family kShed{"muster_requests_shed_total", "Requests that found the queue full."};

constexpr Family kServed{"ray_serve_deployment_request_counter_total",
                         "Requests that a replica answered without failing."};
constexpr Family kFailed{"ray_serve_deployment_error_counter_total",
                         "Requests that raised, got a status from 500 on, or lost their replica."};
constexpr Family kProcessingLatency{"ray_serve_deployment_processing_latency_ms",
                                    "How long a replica had each request that it answered."};
constexpr Family kProcessing{"ray_serve_replica_processing_queries",
                             "Requests that a replica is working on."};

void AddLatencies(const Family& family, const Labels& labels, const protocol::Latencies& latencies,
                  Exposition& out) {
  std::vector<Bucket> buckets;
  std::int64_t count = 0;
  for (std::size_t i = 0; const double bound : protocol::Latencies::kBoundsMs) {
    count += latencies.counts[i++];
    if (std::ranges::binary_search(kRayBoundsMs, bound)) buckets.push_back({bound, count});
  }
  out.Histogram(family, labels, buckets, latencies.Count(), latencies.sum_ms);
}

std::string StatusLabel(const protocol::ReplyKind& kind) {
  if (kind.via == Via::kGrpc)
    return fmt::format("StatusCode.{}", kGrpcCodeNames.at(kind.grpc_code));
  return kind.whole_class ? fmt::format("{}xx", kind.status / 100) : std::to_string(kind.status);
}

// Kinds that differ may have the same labels, and these have no `deployment`, of which an
// application has two while its ingress is renamed. So all are summed by their labels first.
void AddProxyFamilies(const Scene& scene, const RequestTotals& totals, Via via, Exposition& out) {
  struct Sum {
    protocol::Latencies latencies;
    std::map<std::string, std::int64_t> errors;  // By deployment.
  };
  std::map<std::tuple<std::string, std::string, std::string>, Sum> sums;
  for (const auto& [key, total] : totals.deployments()) {
    for (const auto& [kind, latencies] : total.replies) {
      if (kind.via != via) continue;
      Sum& sum = sums[{key.app, kind.method, StatusLabel(kind)}];
      sum.latencies += latencies;
      if (kind.status >= 400) sum.errors[key.deployment] += latencies.Count();
    }
  }
  const ProxyFamilies& families = via == Via::kGrpc ? kGrpcFamilies : kHttpFamilies;
  for (const auto& [names, sum] : sums) {
    const auto& [app, method, status] = names;
    const std::string route = via == Via::kGrpc ? app : scene.RouteOf(app);
    const Labels labels{{"application", app}, {"route", route}, {"method", method}};
    const Labels with_status = labels.With({{"status_code", status}});
    out.Counter(families.requests, with_status, sum.latencies.Count());
    AddLatencies(families.latency, with_status, sum.latencies, out);
    if (sum.errors.empty()) continue;
    const Labels with_error = labels.With({{"error_code", status}});
    out.Counter(families.errors, with_error, sum.latencies.Count());
    for (const auto& [deployment, count] : sum.errors) {
      if (deployment.empty()) continue;
      out.Counter(families.deployment_errors, with_error.With({{"deployment", deployment}}), count);
    }
  }
}

void AddGateways(const GatewaySites& gateways, const RequestTotals& totals, Exposition& out) {
  constexpr int kHealthy = 2;
  constexpr int kUnhealthy = 3;
  constexpr int kDraining = 4;
  for (const auto& [name, site] : gateways) {
    const Labels labels{{"gateway", name}, {"node_id", site.node}, {"node_ip_address", site.ip}};
    const auto found = totals.gateways().find(name);
    if (found == totals.gateways().end()) {
      out.Gauge(kProxyStatus, labels, kUnhealthy);
      continue;
    }
    const protocol::MeterReport& report = found->second;
    out.Gauge(kProxyStatus, labels, report.draining ? kDraining : kHealthy);
    out.Gauge(kHttpFamilies.ongoing, labels, report.ongoing_http);
    out.Gauge(kGrpcFamilies.ongoing, labels, report.ongoing_grpc);
  }
}

void AddRouter(const Labels& labels, const std::string& route,
               const protocol::DeploymentMeter& total, Exposition& out) {
  out.Counter(kHandleRequests, labels.With({{"route", route}}), total.requests);
  out.Counter(kRouterRequests, labels.With({{"route", route}}), total.requests);
  out.Gauge(kQueued, labels, total.queued);
  out.Gauge(kAtReplicas, labels, total.running);
  AddLatencies(kWaits, labels, total.waits, out);
  out.Counter(kRetries, labels, total.retries);
  out.Counter(kShed, labels, total.shed);
}

void AddReplicaRequests(const Labels& labels, const std::string& route,
                        const protocol::ReplicaMeter& total, Exposition& out) {
  const Labels with_route = labels.With({{"route", route}});
  out.Counter(kServed, with_route, total.served);
  out.Counter(kFailed, with_route, total.failed);
  out.Gauge(kProcessing, labels, total.running);
  if (total.latencies.Count() == 0) return;
  AddLatencies(kProcessingLatency, with_route, total.latencies, out);
}

template <typename Key, typename Meter>
Meter TotalOrZero(const std::map<Key, Meter>& totals, const Key& key) {
  const auto found = totals.find(key);
  return found == totals.end() ? Meter() : found->second;
}

}  // namespace

void AddRequestFamilies(const Scene& scene, const GatewaySites& gateways,
                        const RequestTotals& totals, Exposition& out) {
  AddProxyFamilies(scene, totals, Via::kHttp, out);
  AddProxyFamilies(scene, totals, Via::kGrpc, out);
  AddGateways(gateways, totals, out);
  const Presence presence(scene);
  for (const DeploymentKey& key : presence.listed()) {
    AddRouter(LabelsOf(key), scene.RouteOf(key.app), TotalOrZero(totals.deployments(), key), out);
  }
  for (const DeploymentScene& deployment : scene.Deployments()) {
    const std::string route = scene.RouteOf(deployment.key.app);
    for (const protocol::ReplicaStatus& replica : deployment.status.replicas) {
      if (replica.state == protocol::ReplicaState::kStarting) continue;
      AddReplicaRequests(LabelsOf(deployment.key).With({{"replica", replica.id}}), route,
                         TotalOrZero(totals.replicas(), replica.id), out);
    }
  }
}

}  // namespace muster::metrics
