// One deployment of an application in one cluster: its queue, its replicas and its load.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <boost/intrusive/list.hpp>

#include "gateway/agenda.h"
#include "gateway/balancer.h"
#include "gateway/hooks.h"
#include "gateway/load_meter.h"
#include "gateway/ticket.h"

namespace muster::gateway {

// A deployment, as routes name it.
struct DeploymentName {
  std::string app;
  std::string deployment;  // Empty for the ingress.

  auto operator<=>(const DeploymentName&) const = default;
};

// Its queue moves only in Advance, so call that after any number of changes.
class Application {
 public:
  Application(const ClusterId& cluster, DeploymentName name, const Hooks& hooks, Agenda& agenda);
  Application(const Application&) = delete;
  ~Application() { agenda_.Set(*this, std::nullopt); }

  void SetSlot(const protocol::SlotRoute& slot, Time now);
  // Null once it is deleted. A controller on a new connection is told the load afresh.
  void SetRoute(const protocol::AppRoute* route, bool new_connection);

  // Why there is no place for another request by that route, if there is none.
  [[nodiscard]] std::optional<std::string> WhyFull(const protocol::AppRoute& route) const;

  // Queues it in order of arrival, however long the queue is.
  void Add(Ticket& ticket, Time now);
  // Takes it from the queue or from its replica.
  void Remove(Ticket& ticket, Outcome outcome, Time now);
  // Removes every queued request, and appends them to `tickets`.
  void TakeQueue(std::vector<Ticket*>& tickets, Time now);

  // Moves the queue on as far as it can go, and reports the load if that cannot wait.
  void Advance(Time now);
  // Does what it put on the agenda.
  void Wake(Time now);

  // Whether a cluster that has `percent` of this application's requests gets the next one.
  bool TakesTurn(int percent);

  // Adds the requests that it has now to its meter and to `report`, and its replicas' counts if
  // `report` has a list for them.
  void ReadMeters(protocol::MeterReport& report);

  [[nodiscard]] const SharedMeter& meter() const { return meter_; }
  [[nodiscard]] const ClusterId& cluster() const { return cluster_; }
  // Null once it is deleted.
  [[nodiscard]] const protocol::AppRoute* route() const { return route_ ? &*route_ : nullptr; }
  [[nodiscard]] const Balancer& balancer() const { return balancer_; }
  [[nodiscard]] int ongoing() const { return load_.ongoing(); }
  [[nodiscard]] bool unused() const { return !route_ && balancer_.empty() && queue_.empty(); }

 private:
  // Why no replica will ever take its requests, or nothing if they should wait.
  [[nodiscard]] std::optional<std::string> WhyHopeless() const;
  void MoveQueue(Time now);
  // The first that does not wait for a replica which holds its model. Null if there is none.
  Ticket* NextInLine(Time now);
  void Unbook(Ticket& ticket, Outcome outcome, Time now);
  void CountOngoing(const Ticket& ticket, int change);
  void UpdateAgenda();

  ClusterId cluster_;
  DeploymentName name_;
  const Hooks& hooks_;
  Agenda& agenda_;
  std::optional<protocol::AppRoute> route_;
  boost::intrusive::list<Ticket> queue_;
  Balancer balancer_;
  LoadMeter load_;
  SharedMeter meter_ = std::make_shared<protocol::DeploymentMeter>();
  int ongoing_http_ = 0;
  int ongoing_grpc_ = 0;
  std::optional<Time> patience_ends_;  // For a request that waits for its model's holders.
  bool report_owed_ = false;
  bool starved_ = false;  // Requests wait, and the table has no replica.
  int turn_credit_ = 0;   // In percent of a request.
};

}  // namespace muster::gateway
