// All that the gateway knows of one cluster: its routes, and the requests that it has.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/application.h"
#include "gateway/prefix_map.h"
#include "gateway/route_table.h"

namespace muster::gateway {

// Valid until the routes or the split change.
struct Destination {
  RouteMatch match;
  Application* app = nullptr;
  Affinity affinity;     // The request's own, for its submitter to fill in.
  bool is_call = false;  // It is a handle call, which the split does not share out.
  bool is_grpc = false;  // Its path is the name of its application.
};

class Cluster {
 public:
  Cluster(ClusterId id, const Hooks& hooks, Agenda& agenda)
      : id_(std::move(id)), hooks_(hooks), agenda_(agenda) {}

  // Does nothing if the update is stale.
  void Apply(const protocol::RouteUpdate& update, Time now);
  // Drops the table. Running requests go on.
  void ForgetRoutes(Time now);

  [[nodiscard]] std::optional<Destination> Match(std::string_view path);
  // The ingress of an application that has a prefix.
  [[nodiscard]] std::optional<Destination> FindForGrpc(std::string_view app);
  // An empty `deployment` is the ingress, which also answers to its name if no other has that.
  [[nodiscard]] std::optional<Destination> FindCallee(const DeploymentName& name);

  // Removes every queued request, and appends them to `tickets`.
  void TakeQueues(std::vector<Ticket*>& tickets, Time now);
  void AdvanceQueues(Time now);

  void CountReply(int status);
  // The replies are all that it ever counted.
  [[nodiscard]] protocol::ClusterTraffic Traffic() const;

  void ReadMeters(protocol::MeterReport& report);

  // The epochs that are out of the table and still have requests, in order.
  [[nodiscard]] std::vector<Epoch> Draining() const;

  // Null until its controller has sent one.
  [[nodiscard]] const RouteTable* table() const { return table_ ? &*table_ : nullptr; }

 private:
  Application& AppNamed(const DeploymentName& name);
  void AdoptRoutes(const std::vector<protocol::AppRoute>& routes, bool new_connection, Time now);

  ClusterId id_;
  const Hooks& hooks_;
  Agenda& agenda_;
  std::optional<RouteTable> table_;
  PrefixMap prefixes_;
  std::map<DeploymentName, Application> apps_;
  std::int64_t replies_ = 0;
  std::int64_t server_errors_ = 0;
};

}  // namespace muster::gateway
