// Decides which request goes to which replica, and when. Does no I/O and reads no clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <boost/intrusive/list.hpp>

#include "gateway/balancer.h"
#include "gateway/prefix_map.h"
#include "gateway/route_table.h"

namespace muster::gateway {

struct Application;

// A request, to the dispatcher. Its owner must call Finish before destroying it. Both callbacks may
// come before the call that caused them returns, and may call Retry and Finish.
class Ticket : public boost::intrusive::list_base_hook<> {
 public:
  virtual void OnAssigned(const Replica& replica) = 0;
  // It will get no replica, and is finished. The reason is for the client.
  virtual void OnRejected(std::string_view reason) = 0;

  // Null unless it is assigned.
  [[nodiscard]] const Replica* replica() const { return replica_; }

 protected:
  ~Ticket() = default;

 private:
  friend class Dispatcher;

  std::uint64_t arrival_ = 0;
  Application* app_ = nullptr;
  Balancer* balancer_ = nullptr;
  Replica* replica_ = nullptr;
};

// One queue, whichever cluster serves it.
struct Application {
  std::string name;
  std::optional<protocol::AppRoute> route;  // In the active cluster. Empty once deleted.
  boost::intrusive::list<Ticket> queue;     // In order of arrival.
  std::map<ClusterId, Balancer> balancers;
};

class Dispatcher {
 public:
  struct Hooks {
    Balancer::OnRetired on_retired = [](const Replica&) {};
    // A replica of that cluster, out of the table, has ended its last request.
    std::function<void(const ClusterId&)> on_drained = [](const ClusterId&) {};
    // Asks for a call of Wake at that time, instead of any asked for before.
    std::function<void(Time)> wake_at = [](Time) {};
  };

  explicit Dispatcher(Hooks hooks) : hooks_(std::move(hooks)) {}

  // Returns false, and changes nothing, if the update is stale.
  bool Apply(const protocol::RouteUpdate& update, Time now);

  // Sends that cluster every request that has no replica yet.
  void Activate(const ClusterId& cluster);

  // The match is valid until the next Apply or Activate.
  [[nodiscard]] std::optional<RouteMatch> Match(std::string_view path) const {
    return prefixes_.Match(path);
  }

  // Assigns, queues or rejects a request for the application of a route that just matched.
  void Submit(Ticket& ticket, const protocol::AppRoute& route);

  // Takes a ticket from the replica that failed it, back to its place in the queue.
  void Retry(Ticket& ticket, Time now);

  // Takes a ticket from the queue or from its replica. Does nothing if it is in neither.
  void Finish(Ticket& ticket, Outcome outcome, Time now);

  void Wake(Time now);

  // The epochs that are out of the cluster's table and still have requests, in order.
  [[nodiscard]] std::vector<Epoch> Draining(const ClusterId& cluster) const;

  [[nodiscard]] const std::map<ClusterId, RouteTable>& tables() const { return tables_; }
  // Null until the active cluster has sent one.
  [[nodiscard]] const RouteTable* active_table() const;
  [[nodiscard]] bool ever_had_a_route() const { return ever_had_a_route_; }

 private:
  Application& AppNamed(const std::string& name);
  void AdoptActiveRoutes();
  void Unbook(Ticket& ticket, Outcome outcome, Time now);
  void WakeBy(Time time);
  // Moves the queue on as far as it can go.
  void Advance(Application& app);

  Hooks hooks_;
  std::map<ClusterId, RouteTable> tables_;
  ClusterId active_;
  PrefixMap prefixes_;
  bool ever_had_a_route_ = false;
  std::map<std::string, Application> apps_;
  std::uint64_t arrivals_ = 0;
  std::set<std::string> avoiding_;  // The applications that may have an avoided replica.
  std::optional<Time> wake_time_;
};

}  // namespace muster::gateway
