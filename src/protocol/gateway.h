// Between a gateway and its two masters: the operator sets options, controllers set routes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "protocol/wire.h"
#include "spec/model.h"

namespace muster::protocol {

// The gateway has the listening socket for requests as descriptor 3 and, only to hand it to the
// next operator, the control API's as 4.
struct GatewayBootstrap {
  std::string state_dir;
  spec::HttpOptions http;
  ClusterId active_cluster;
};
MUSTER_FIELDS(GatewayBootstrap, state_dir, http, active_cluster)

// From the operator, on each connection and change. The address in `http` is not used.
struct GatewayOptions {
  static constexpr std::string_view kType = "options";
  spec::HttpOptions http;
  ClusterId active_cluster;  // Takes all new requests.
};
MUSTER_FIELDS(GatewayOptions, http, active_cluster)

// A prefix and the queue behind it. The queue belongs to the application, which may have two
// prefixes while a release that moves it is unproven.
struct AppRoute {
  std::string prefix;
  std::string app;
  int max_queued_requests = -1;
  bool idempotent = false;
  // If set, no replica will come: with none in the table, requests get 503 and this text.
  std::string unavailable;

  bool operator==(const AppRoute&) const = default;
};
MUSTER_FIELDS(AppRoute, prefix, app, max_queued_requests, idempotent, unavailable)

struct Endpoint {
  ReplicaId replica;
  std::string host;
  int port = 0;
  int max_ongoing_requests = 1;
  // Whether it is Muster's Python host, which refuses what it has no room for.
  bool admits = false;

  bool operator==(const Endpoint&) const = default;
};
MUSTER_FIELDS(Endpoint, replica, host, port, max_ongoing_requests, admits)

// Who takes new requests for one slot of an application's ingress. It replaces the slot's earlier
// holder in one step, so a table can never hold a rank twice. No endpoints empties the slot.
struct SlotRoute {
  std::string app;
  int slot = 0;
  Epoch epoch = 0;
  std::vector<Endpoint> endpoints;

  bool operator==(const SlotRoute&) const = default;
};
MUSTER_FIELDS(SlotRoute, app, slot, epoch, endpoints)

// The first update on a connection is complete; the rest are changes. Ignored if its term is lower
// than one seen for that cluster.
struct RouteUpdate {
  static constexpr std::string_view kType = "routes";
  ClusterId cluster;
  Term term = 0;
  std::int64_t sequence = 0;                  // Never falls within a term.
  bool complete = false;                      // Slots that it does not list are empty.
  std::optional<std::vector<AppRoute>> apps;  // All of them, or absent if none changed.
  std::vector<SlotRoute> slots;
};
MUSTER_FIELDS(RouteUpdate, cluster, term, sequence, complete, apps, slots)

using ToGateway = std::variant<GatewayOptions, RouteUpdate>;

// To the connection that sent the update, once it is in force and saved, and again whenever
// `draining` shrinks. One confirmation may cover several updates.
struct RoutesConfirmed {
  Term term = 0;
  std::int64_t sequence = 0;
  std::vector<Epoch> draining;  // Gangs that are out of the table and still have requests.
};
MUSTER_FIELDS(RoutesConfirmed, term, sequence, draining)

}  // namespace muster::protocol
