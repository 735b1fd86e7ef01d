// Between a gateway and its two masters: the operator sets options, controllers set routes.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "protocol/wire.h"
#include "spec/model.h"

namespace muster::protocol {

// Which cluster takes new requests. A request that still waits in a queue follows a change.
struct Split {
  ClusterId active;   // Takes what the pending one does not. If empty, requests get 503.
  ClusterId pending;  // May be empty.
  int pending_percent = 0;
  // They take no new requests and finish the ones they have. The gateway forgets the routes of any
  // cluster that is not named here or above.
  std::vector<ClusterId> retiring;

  bool operator==(const Split&) const = default;
};
MUSTER_FIELDS(Split, active, pending, pending_percent, retiring)

// The gateway has the listening socket for requests as descriptor 3 and, only to hand it to the
// next operator, the control API's as 4.
struct GatewayBootstrap {
  std::string state_dir;
  spec::HttpOptions http;
  Split split;
  // How long it lets connections wait for its first routes, rather than answer 503. A deployment
  // may be reported as running before its controller has reached a new gateway.
  Duration routes_patience = std::chrono::seconds(3);
};
MUSTER_FIELDS(GatewayBootstrap, state_dir, http, split, routes_patience)

// From the operator, on each connection and change, and whenever it wants a TrafficReport. The
// address in `http` is not used.
struct GatewayOptions {
  static constexpr std::string_view kType = "options";
  spec::HttpOptions http;
  Split split;
};
MUSTER_FIELDS(GatewayOptions, http, split)

struct ClusterTraffic {
  ClusterId cluster;
  std::int64_t ongoing = 0;  // Requests that are queued or running now.
  // Since the last report on this connection, or since it was made.
  std::int64_t replies = 0;
  std::int64_t server_errors = 0;  // Replies with a 5xx status, the gateway's own included.

  bool operator==(const ClusterTraffic&) const = default;
};
MUSTER_FIELDS(ClusterTraffic, cluster, ongoing, replies, server_errors)

// Answers each GatewayOptions, once they are in force.
struct TrafficReport {
  Split split;
  std::vector<ClusterTraffic> clusters;  // Every cluster that the split names.
};
MUSTER_FIELDS(TrafficReport, split, clusters)

// A prefix and the queue behind it. The queue belongs to the application, which may have two
// prefixes while a release that moves it is unproven.
struct AppRoute {
  std::string prefix;
  std::string app;
  int max_queued_requests = -1;
  bool idempotent = false;
  // If set, no replica will come: with none in the table, requests get 503 and this text.
  std::string unavailable;
  std::optional<Duration> load_period;  // If set, the controller wants a LoadReport this often.
  std::string deployment;               // Empty for the ingress.
  std::string name;  // The deployment's own, by which handles may call the ingress too.
  spec::Backpressure backpressure;
  std::string session_header;

  bool operator==(const AppRoute&) const = default;
};
MUSTER_FIELDS(AppRoute, prefix, app, max_queued_requests, idempotent, unavailable, load_period,
              deployment, name, backpressure, session_header)

struct Endpoint {
  ReplicaId replica;
  std::string host;
  int port = 0;
  int max_ongoing_requests = 1;
  // Whether it is Muster's Python host, which refuses what it has no room for.
  bool admits = false;
  // Whether a runner stands before the command, and refuses likewise.
  bool guarded = false;

  bool operator==(const Endpoint&) const = default;
};
MUSTER_FIELDS(Endpoint, replica, host, port, max_ongoing_requests, admits, guarded)

// Who takes new requests for one slot of an application's ingress, which is named by its first
// rank. It replaces the slot's earlier holder in one step. No endpoints empties the slot.
struct SlotRoute {
  std::string app;
  int slot = 0;
  Epoch epoch = 0;
  std::vector<Endpoint> endpoints;
  std::string deployment;  // As in AppRoute.

  bool operator==(const SlotRoute&) const = default;
};
MUSTER_FIELDS(SlotRoute, app, slot, epoch, endpoints, deployment)

// The first update on a connection is complete; the rest are changes. Ignored if its term is lower
// than one seen for that cluster.
struct RouteUpdate {
  static constexpr std::string_view kType = "routes";
  ClusterId cluster;
  Term term = 0;
  std::int64_t sequence = 0;                  // Never falls within a term.
  bool complete = false;                      // Slots that it does not list are empty.
  std::optional<std::vector<AppRoute>> apps;  // All of them, or absent if none changed.
  std::vector<SlotRoute> slots;  // Applied in order, with no request routed in between.
};
MUSTER_FIELDS(RouteUpdate, cluster, term, sequence, complete, apps, slots)

// From the operator, on a connection that it uses for nothing else. The answer is a MeterReport.
struct ReadMeters {
  static constexpr std::string_view kType = "read_meters";
  bool replicas = false;  // Each replica's too, and not only each deployment's.
};
MUSTER_FIELDS(ReadMeters, replicas)

using ToGateway = std::variant<GatewayOptions, RouteUpdate, ReadMeters>;

// To the connection that sent the update, once it is in force and saved, and again whenever
// `draining` shrinks. One confirmation may cover several updates.
struct RoutesConfirmed {
  static constexpr std::string_view kType = "confirmed";
  Term term = 0;
  std::int64_t sequence = 0;
  std::vector<Epoch> draining;  // Gangs that are out of the table and still have requests.
};
MUSTER_FIELDS(RoutesConfirmed, term, sequence, draining)

// The requests, queued or running, of one application that has a `load_period`. It is sent:
// - at once, when a connection's routes first give the application that period;
// - at once, when requests begin to wait while the table has no replica for them;
// - after each period, except while it would repeat a report of no load at all.
struct LoadReport {
  static constexpr std::string_view kType = "load";
  std::string app;
  double mean = 0;         // Weighted by time, over `span`.
  Duration span{};         // Ends now, and begins at the last report or when the load began since.
  int ongoing = 0;         // Now.
  std::string deployment;  // As in AppRoute.
};
MUSTER_FIELDS(LoadReport, app, mean, span, ongoing, deployment)

using FromGateway = std::variant<RoutesConfirmed, LoadReport>;

}  // namespace muster::protocol
