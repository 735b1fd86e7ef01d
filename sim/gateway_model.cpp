#include "sim/gateway_model.h"

#include <algorithm>

#include "sim/referee.h"

namespace muster::sim {
namespace {

bool Names(const GatewayModel::Table& table, Epoch epoch) {
  return std::ranges::any_of(table, [&](const auto& entry) { return entry.second.epoch == epoch; });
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
    current_.table[{route.app, route.slot}] = route;
    if (route.endpoints.empty()) current_.table.erase({route.app, route.slot});
  }
  current_.sequence = update.sequence;
  if (clients_.contains(update.term)) clients_.at(update.term).sent_update = true;
  for (const auto& [slot, route] : before) {
    if (Names(current_.table, route.epoch)) continue;
    referee_.OnUnrouted(route.epoch);
    Linger(route.epoch);
  }
  referee_.OnRoutes(*this);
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
  const auto client = clients_.find(term);
  if (client == clients_.end() || !client->second.connection || !client->second.sent_update) return;
  if (universe_.Happens(universe_.faults.lost_message)) return Redial(term);
  const core::GatewayConfirmed confirmed{
      name_, {term, saved_.sequence, {draining_.begin(), draining_.end()}}};
  client->second.connection->Send(Connection::kToController, [listener = client->second.listener,
                                                              confirmed] { listener(confirmed); });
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
