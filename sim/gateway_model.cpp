#include "sim/gateway_model.h"

#include <algorithm>
#include <utility>

#include "sim/referee.h"

namespace muster::sim {
namespace {

constexpr Duration kLoadPeriod = 1s;

bool Names(const GatewayModel::Table& table, Epoch epoch) {
  return std::ranges::any_of(table, [&](const auto& entry) { return entry.second.epoch == epoch; });
}

template <typename Route>
GatewayModel::Queue QueueOf(const Route& route) {
  return {route.app, route.deployment};
}

}  // namespace

void GatewayModel::Join(Term term, std::function<void(core::Input)> listener) {
  clients_.emplace(term, Client{std::move(listener)});
  Redial(term);
}

void GatewayModel::Redial(Term term) {
  Client& broken = clients_.at(term);
  if (broken.connection) broken.connection->Close();
  broken.connection.reset();
  broken.sent_update = false;
  broken.watched.clear();
  const Time when = std::max(universe_.now(), up_at_) + universe_.Between(1ms, 20ms);
  universe_.At(when, [this, term] {
    const auto client = clients_.find(term);
    if (client == clients_.end() || client->second.connection || universe_.now() < up_at_) return;
    client->second.connection.emplace(universe_);
    client->second.listener(core::GatewayConnected{name_});
  });
}

void GatewayModel::Send(Term term, const protocol::RouteUpdate& update) {
  Client& client = clients_.at(term);
  if (!client.connection) return;
  if (universe_.Happens(universe_.faults.lost_message)) return Redial(term);
  client.connection->Send(Connection::kFromController, [this, update, crashes = crashes_] {
    if (crashes == crashes_) Apply(update);
  });
}

void GatewayModel::Apply(const protocol::RouteUpdate& update) {
  if (!current_.fence.Admit(update.term)) return universe_.Reach(Probe::kStaleRoutesRefused);
  const Table before = current_.table;
  if (update.complete) current_.table.clear();
  if (update.apps) current_.apps = *update.apps;
  for (const protocol::SlotRoute& route : update.slots) {
    current_.table[{QueueOf(route), route.slot}] = route;
    if (route.endpoints.empty()) current_.table.erase({QueueOf(route), route.slot});
  }
  current_.sequence = update.sequence;
  if (clients_.contains(update.term)) clients_.at(update.term).sent_update = true;
  for (const auto& [slot, route] : before) {
    if (Names(current_.table, route.epoch)) continue;
    referee_.OnUnrouted(route.epoch);
    Linger(route.epoch);
  }
  referee_.OnRoutes(*this);
  WatchLoads(update.term);
  UnlessCrashed(universe_.Between(0ms, 5ms), [this] {
    saved_ = current_;
    Confirm();
  });
}

// Its last request ends at once, soon, or long after the grace time.
void GatewayModel::Linger(Epoch epoch) {
  if (universe_.Happens(0.4)) return;
  draining_.insert(epoch);
  UnlessCrashed(universe_.Between(1ms, universe_.Happens(0.1) ? 40s : 1s), [this, epoch] {
    draining_.erase(draining_.find(epoch));
    Confirm();
  });
}

void GatewayModel::Confirm() {
  const Term term = saved_.fence.highest();
  Tell(term, core::GatewayConfirmed{name_,
                                    {term, saved_.sequence, {draining_.begin(), draining_.end()}}});
}

void GatewayModel::Tell(Term term, const core::Input& input) {
  const auto client = clients_.find(term);
  if (client == clients_.end() || !client->second.connection || !client->second.sent_update) return;
  if (universe_.Happens(universe_.faults.lost_message)) return Redial(term);
  client->second.connection->Send(Connection::kToController,
                                  [listener = client->second.listener, input] { listener(input); });
}

void GatewayModel::SetLoad(const Queue& queue, int requests) {
  if (loads_.empty()) universe_.After(kLoadPeriod, [this] { ReportLoadsWhileAny(); });
  const bool begins = std::exchange(loads_[queue], requests) == 0 && requests > 0;
  if (begins && !Serves(queue)) ReportLoad(queue, Duration::zero());
}

GatewayModel::Answer GatewayModel::Call(const Queue& queue) {
  if (Serves(queue)) return Answer::kServed;
  const auto route = std::ranges::find(current_.apps, queue, QueueOf<protocol::AppRoute>);
  if (route == current_.apps.end() || !route->unavailable.empty()) return Answer::kRefused;
  SetLoad(queue, loads_.contains(queue) ? loads_.at(queue) + 1 : 1);
  universe_.After(kLoadPeriod, [this, queue] { SetLoad(queue, loads_.at(queue) - 1); });
  return Answer::kQueued;
}

bool GatewayModel::Serves(const Queue& queue) const {
  const auto first = current_.table.lower_bound({queue, 0});
  return first != current_.table.end() && first->first.first == queue;
}

void GatewayModel::WatchLoads(Term term) {
  if (!clients_.contains(term)) return;
  std::set<Queue> watched;
  for (const protocol::AppRoute& route : current_.apps) {
    if (route.load_period) watched.insert(QueueOf(route));
  }
  // Before any report, since one that is lost ends the connection and what it watches.
  const std::set<Queue> before = std::exchange(clients_.at(term).watched, watched);
  for (const Queue& queue : watched) {
    if (!before.contains(queue)) ReportLoad(queue, Duration::zero());
  }
}

void GatewayModel::ReportLoad(const Queue& queue, Duration span) {
  const Term term = current_.fence.highest();
  if (!clients_.contains(term) || !clients_.at(term).watched.contains(queue)) return;
  const int load = loads_.contains(queue) ? loads_.at(queue) : 0;
  Tell(term, core::GatewayLoad{name_,
                               {queue.first, static_cast<double>(load), span, load, queue.second}});
}

void GatewayModel::ReportLoadsWhileAny() {
  for (const auto& [queue, load] : loads_) ReportLoad(queue, kLoadPeriod);
  std::erase_if(loads_, [](const auto& entry) { return entry.second == 0; });
  if (!loads_.empty()) universe_.After(kLoadPeriod, [this] { ReportLoadsWhileAny(); });
}

void GatewayModel::Crash(Duration downtime, bool reboot) {
  universe_.Trace("gateway {} crashes", name_);
  ++crashes_;
  if (reboot) saved_ = {};
  current_ = saved_;
  draining_.clear();
  up_at_ = universe_.now() + downtime;
  for (const auto& [term, client] : clients_) Redial(term);
}

void GatewayModel::UnlessCrashed(Duration delay, std::function<void()> action) {
  universe_.After(delay, [this, crashes = crashes_, action = std::move(action)] {
    if (crashes == crashes_) action();
  });
}

bool GatewayModel::MayRouteTo(Epoch epoch) const {
  return Names(current_.table, epoch) || Names(saved_.table, epoch);
}

}  // namespace muster::sim
