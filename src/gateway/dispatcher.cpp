#include "gateway/dispatcher.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "gateway/limits.h"

namespace muster::gateway {
namespace {

// Why no replica will ever take the application's requests, or nothing if they should wait.
std::optional<std::string> WhyHopeless(const Application& app, const Balancer* balancer) {
  if (!app.route) {
    return fmt::format("Application '{}' was deleted while the request waited.", app.name);
  }
  const bool has_replica = balancer != nullptr && balancer->has_routed_replica();
  if (has_replica || app.route->unavailable.empty()) return std::nullopt;
  return app.route->unavailable;
}

}  // namespace

bool Dispatcher::Apply(const protocol::RouteUpdate& update, Time now) {
  const auto changed = tables_[update.cluster].Apply(update);
  if (!changed) return false;
  for (const protocol::SlotRoute& slot : *changed) {
    auto& balancers = AppNamed(slot.app).balancers;
    Balancer& balancer = balancers.try_emplace(update.cluster, update.cluster).first->second;
    balancer.SetSlot(slot, now, hooks_.on_retired);
  }
  // Queues move only now, so that no request sees half an update.
  if (update.apps) {
    AdoptActiveRoutes();
  } else {
    for (const protocol::SlotRoute& slot : *changed) Advance(AppNamed(slot.app));
  }
  return true;
}

void Dispatcher::Activate(const ClusterId& cluster) {
  active_ = cluster;
  AdoptActiveRoutes();
}

void Dispatcher::Submit(Ticket& ticket, const protocol::AppRoute& route) {
  Application& app = apps_.at(route.app);
  ticket.app_ = &app;
  ticket.arrival_ = ++arrivals_;
  const std::size_t queued = app.queue.size();
  const std::size_t limit =
      route.max_queued_requests < 0 ? kDefaultMaxQueued : route.max_queued_requests;
  // Whatever is queued has found no room, so neither would this.
  if (queued > 0 && queued >= limit) {
    return ticket.OnRejected(fmt::format(
        "Request dropped due to backpressure (num_queued_requests={}, max_queued_requests={}).",
        queued, limit));
  }
  app.queue.push_back(ticket);
  Advance(app);
}

void Dispatcher::Retry(Ticket& ticket, Time now) {
  Unbook(ticket, Outcome::kFailed, now);
  auto& queue = ticket.app_->queue;
  const auto came_later = [&](const Ticket& other) { return other.arrival_ > ticket.arrival_; };
  queue.insert(std::find_if(queue.begin(), queue.end(), came_later), ticket);
  Advance(*ticket.app_);
}

void Dispatcher::Finish(Ticket& ticket, Outcome outcome, Time now) {
  if (ticket.is_linked()) {
    ticket.app_->queue.erase(ticket.app_->queue.iterator_to(ticket));
  } else if (ticket.replica_ != nullptr) {
    Unbook(ticket, outcome, now);
    Advance(*ticket.app_);
  }
}

void Dispatcher::Wake(Time now) {
  wake_time_.reset();
  for (const std::string& name : std::exchange(avoiding_, {})) {
    const auto found = apps_.find(name);
    if (found == apps_.end()) continue;
    for (auto& [cluster, balancer] : found->second.balancers) {
      balancer.EndAvoidance(now);
      if (const auto next = balancer.NextReturn()) {
        avoiding_.insert(name);
        WakeBy(*next);
      }
    }
    Advance(found->second);
  }
}

std::vector<Epoch> Dispatcher::Draining(const ClusterId& cluster) const {
  std::set<Epoch> epochs;
  for (const auto& [name, app] : apps_) {
    const auto found = app.balancers.find(cluster);
    if (found != app.balancers.end()) found->second.ListDraining(epochs);
  }
  return {epochs.begin(), epochs.end()};
}

const RouteTable* Dispatcher::active_table() const {
  const auto found = tables_.find(active_);
  return found == tables_.end() ? nullptr : &found->second;
}

Application& Dispatcher::AppNamed(const std::string& name) {
  const auto [entry, added] = apps_.try_emplace(name);
  if (added) entry->second.name = name;
  return entry->second;
}

void Dispatcher::AdoptActiveRoutes() {
  std::span<const protocol::AppRoute> routes;
  if (const RouteTable* table = active_table()) routes = table->apps();
  prefixes_ = PrefixMap(routes);
  ever_had_a_route_ |= !routes.empty();
  for (auto& [name, app] : apps_) app.route.reset();
  for (const protocol::AppRoute& route : routes) AppNamed(route.app).route = route;

  for (auto& [name, app] : apps_) {
    Advance(app);
    std::erase_if(app.balancers, [](const auto& entry) { return entry.second.empty(); });
  }
  std::erase_if(apps_, [](const auto& entry) {
    return !entry.second.route && entry.second.balancers.empty();
  });
}

void Dispatcher::Unbook(Ticket& ticket, Outcome outcome, Time now) {
  Replica& replica = *std::exchange(ticket.replica_, nullptr);
  std::optional<ClusterId> drained;
  if (!replica.routed() && replica.in_flight == 1) drained = replica.cluster;
  ticket.balancer_->Release(replica, outcome, now);
  if (drained) hooks_.on_drained(*drained);
  if (outcome != Outcome::kFailed) return;
  if (const auto next = ticket.balancer_->NextReturn()) {
    avoiding_.insert(ticket.app_->name);
    WakeBy(*next);
  }
}

void Dispatcher::WakeBy(Time time) {
  if (wake_time_ && *wake_time_ <= time) return;
  wake_time_ = time;
  hooks_.wake_at(time);
}

void Dispatcher::Advance(Application& app) {
  if (app.queue.empty()) return;
  const auto found = app.balancers.find(active_);
  Balancer* balancer = app.route && found != app.balancers.end() ? &found->second : nullptr;
  const std::optional<std::string> hopeless = WhyHopeless(app, balancer);

  while (!app.queue.empty()) {
    Replica* replica = balancer != nullptr ? balancer->Acquire() : nullptr;
    if (replica == nullptr && !hopeless) return;
    Ticket& ticket = app.queue.front();
    app.queue.pop_front();
    if (hopeless) {
      ticket.OnRejected(*hopeless);
    } else {
      ticket.balancer_ = balancer;
      ticket.replica_ = replica;
      ticket.OnAssigned(*replica);
    }
  }
}

}  // namespace muster::gateway
