#include "gateway/dispatcher.h"

#include <algorithm>
#include <compare>
#include <iterator>

#include "gateway/call_path.h"

namespace muster::gateway {

std::vector<ClusterId> NamedIn(const protocol::Split& split) {
  std::vector<ClusterId> named;
  const auto add = [&](const ClusterId& id) {
    if (!id.empty() && std::ranges::count(named, id) == 0) named.push_back(id);
  };
  add(split.active);
  add(split.pending);
  std::ranges::for_each(split.retiring, add);
  return named;
}

bool Dispatcher::IsStale(const protocol::RouteUpdate& update) const {
  const Cluster* cluster = Find(update.cluster);
  return cluster != nullptr && cluster->table() != nullptr && cluster->table()->IsStale(update);
}

void Dispatcher::Apply(const protocol::RouteUpdate& update, Time now) {
  ClusterNamed(update.cluster).Apply(update, now);
  NoteRoutes();
}

void Dispatcher::SetSplit(const protocol::Split& split, Time now) {
  for (const ClusterId& id : NamedIn(split)) ClusterNamed(id);
  Cluster* active = split.active.empty() ? nullptr : &ClusterNamed(split.active);
  const bool shared = active != nullptr && !split.pending.empty() && split.pending_percent > 0;
  Cluster* pending = shared ? &ClusterNamed(split.pending) : nullptr;
  const bool same_shares = active == active_ && pending == pending_ &&
                           (!shared || split.pending_percent == split_.pending_percent);
  split_ = split;
  active_ = active;
  pending_ = pending;
  NoteRoutes();
  if (!same_shares) DealAgain(now);
}

void Dispatcher::ForgetUnnamed(const std::function<bool(const ClusterId&)>& spared, Time now) {
  const std::vector<ClusterId> named = NamedIn(split_);
  for (auto entry = clusters_.begin(); entry != clusters_.end();) {
    auto& [id, cluster] = *entry;
    const bool forget = std::ranges::count(named, id) == 0 && !spared(id);
    if (forget) cluster.ForgetRoutes(now);
    // One that still has requests goes in a later call.
    entry = forget && cluster.Traffic().ongoing == 0 ? clusters_.erase(entry) : std::next(entry);
  }
}

std::optional<Destination> Dispatcher::Choose(std::string_view path) {
  if (active_ == nullptr) return std::nullopt;
  if (pending_ == nullptr) return active_->Match(path);
  return Deal(active_->Match(path), pending_->Match(path));
}

std::optional<Destination> Dispatcher::ChooseForGrpc(std::string_view app) {
  if (active_ == nullptr) return std::nullopt;
  if (pending_ == nullptr) return active_->FindForGrpc(app);
  return Deal(active_->FindForGrpc(app), pending_->FindForGrpc(app));
}

std::optional<Destination> Dispatcher::Deal(const std::optional<Destination>& active,
                                            const std::optional<Destination>& pending) const {
  if (!active || !pending) return active ? active : pending;
  const auto unmatched = pending->match.rest.size() <=> active->match.rest.size();
  if (std::is_neq(unmatched)) return std::is_lt(unmatched) ? pending : active;
  return pending->app->TakesTurn(split_.pending_percent) ? pending : active;
}

std::optional<Destination> Dispatcher::FindCallee(std::string_view path) {
  const std::optional<CallPath> callee = ParseCallPath(path);
  if (!callee) return std::nullopt;
  const auto cluster = clusters_.find(callee->cluster.empty() ? split_.active : callee->cluster);
  if (cluster == clusters_.end()) return std::nullopt;
  return cluster->second.FindCallee({callee->app, callee->deployment});
}

void Dispatcher::Submit(Ticket& ticket, const Destination& destination, Time now) {
  Application& app = *destination.app;
  last_arrival_ = now;
  ticket.arrival_ = ++arrivals_;
  ticket.deal_ = deal_;
  ticket.cluster_ = app.cluster();
  ticket.submitted_at_ = now;
  ticket.affinity_ = destination.affinity;
  ticket.is_call_ = destination.is_call;
  ticket.is_grpc_ = destination.is_grpc;
  const protocol::AppRoute& route = *destination.match.route;
  ++app.meter()->requests;
  if (const auto full = app.WhyFull(route)) {
    ++app.meter()->shed;
    return ticket.OnShed(*full, route.backpressure);
  }
  app.Add(ticket, now);
  app.Advance(now);
}

void Dispatcher::Retry(Ticket& ticket, Time now) {
  Application& app = *ticket.app_;
  app.Remove(ticket, Outcome::kFailed, now);
  ticket.replica_meter_.reset();
  ++app.meter()->retries;
  if (ticket.deal_ == deal_) {
    app.Add(ticket, now);
  } else if (Application* other = Reroute(ticket, now)) {
    other->Advance(now);
  }
  app.Advance(now);
}

void Dispatcher::Finish(Ticket& ticket, Outcome outcome, Time now) {
  Application* app = ticket.app_;
  if (app == nullptr) return;
  app->Remove(ticket, outcome, now);
  app->Advance(now);
}

void Dispatcher::NoteReply(Ticket& ticket, const Head& reply) {
  ticket.answered_ = true;
  if (ticket.affinity_.model) ticket.replica_->models.Learn(reply);
}

void Dispatcher::CountReply(const Ticket& ticket, int status) {
  if (protocol::ReplicaMeter* meter = ticket.replica_meter_.get()) {
    if (status >= 500) {
      ++meter->failed;
    } else if (ticket.answered_) {
      ++meter->served;
    }
  }
  if (ticket.is_call_) return;
  const auto found = clusters_.find(ticket.cluster_);
  if (found != clusters_.end()) found->second.CountReply(status);
}

void Dispatcher::ReadMeters(protocol::MeterReport& report) {
  for (auto& [id, cluster] : clusters_) cluster.ReadMeters(report);
}

void Dispatcher::Wake(Time now) {
  while (Application* app = agenda_.TakeDue(now)) app->Wake(now);
}

const Cluster* Dispatcher::Find(const ClusterId& cluster) const {
  const auto found = clusters_.find(cluster);
  return found == clusters_.end() ? nullptr : &found->second;
}

const RouteTable* Dispatcher::active_table() const {
  return active_ == nullptr ? nullptr : active_->table();
}

const RouteTable* Dispatcher::pending_table() const {
  return pending_ == nullptr ? nullptr : pending_->table();
}

Cluster& Dispatcher::ClusterNamed(const ClusterId& id) {
  return clusters_.try_emplace(id, id, hooks_, agenda_).first->second;
}

void Dispatcher::NoteRoutes() {
  const RouteTable* table = active_table();
  if (active_ == nullptr) ever_had_a_route_ = false;
  if (table != nullptr && !table->apps().empty()) ever_had_a_route_ = true;
}

void Dispatcher::DealAgain(Time now) {
  ++deal_;
  std::vector<Ticket*> waiting;
  for (auto& [id, cluster] : clusters_) cluster.TakeQueues(waiting, now);
  std::ranges::sort(waiting, {}, &Ticket::arrival_);
  for (Ticket* ticket : waiting) Reroute(*ticket, now);
  for (auto& [id, cluster] : clusters_) cluster.AdvanceQueues(now);
}

std::optional<Destination> Dispatcher::ChooseAgain(const Ticket& ticket) {
  if (ticket.is_call_) return FindCallee(ticket.path());
  return ticket.is_grpc_ ? ChooseForGrpc(ticket.path()) : Choose(ticket.path());
}

Application* Dispatcher::Reroute(Ticket& ticket, Time now) {
  const std::optional<Destination> destination = ChooseAgain(ticket);
  if (!destination) {
    ticket.cluster_.clear();
    ticket.OnRejected(active_ == nullptr
                          ? kNoActiveCluster
                          : "While the request waited, traffic moved to a cluster that has no "
                            "route for its path.");
    return nullptr;
  }
  ticket.deal_ = deal_;
  ticket.cluster_ = destination->app->cluster();
  ticket.OnRerouted(destination->match);
  destination->app->Add(ticket, now);
  return destination->app;
}

}  // namespace muster::gateway
