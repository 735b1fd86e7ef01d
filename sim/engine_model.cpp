#include "sim/engine_model.h"

#include "sim/referee.h"

namespace muster::sim {

using protocol::EngineEvent;

protocol::Inventory EngineModel::Recover(Term term, std::function<void(EngineEvent)> listener) {
  std::ignore = fence_.Admit(term);
  clients_.emplace(term, Client{std::move(listener), Connection(universe_)});
  scheduler_ = {};
  LoadScheduler();
  protocol::Inventory inventory{.drains = Drains()};
  for (const auto& [epoch, reservation] : reservations_) {
    if (reservation.lost) {
      inventory.lost.push_back({epoch, *reservation.lost});
      continue;
    }
    inventory.held.push_back({epoch, {reservation.seat}});
    Redial(term, epoch);
    const protocol::Phase phase = reservation.runner->report().phase;
    if (phase == protocol::Phase::kIdle) universe_.Reach(Probe::kAdoptedBeforeItsRank);
    if (phase == protocol::Phase::kStarting) universe_.Reach(Probe::kAdoptedWhileStarting);
  }
  return inventory;
}

// Orders that a controller sent before it died still arrive.
void EngineModel::Leave(Term term) {
  clients_.erase(term);
  for (auto& [epoch, reservation] : reservations_) reservation.connections.erase(term);
}

void EngineModel::Reserve(Term term, const protocol::ReservationRequest& request) {
  if (!fence_.Admit(term)) return;
  referee_.OnReserve(request);
  scheduler_.Reserve(request);
  Decide();
}

void EngineModel::Send(Term term, Epoch epoch, const protocol::Orders& orders) {
  const auto found = reservations_.find(epoch);
  if (found == reservations_.end() || !found->second.connections.contains(term)) return;
  if (universe_.Happens(universe_.faults.lost_message)) return Redial(term, epoch);
  found->second.connections.at(term).Send(
      Connection::kFromController,
      [runner = found->second.runner, orders] { runner->Receive(orders); });
}

void EngineModel::Release(Term term, Epoch epoch) {
  if (!fence_.Admit(term)) return;
  const auto found = reservations_.find(epoch);
  if (found == reservations_.end()) return FinishRelease(term, epoch);
  Reservation& reservation = found->second;
  if (!reservation.runner->dead() && reservation.runner->ProcessRuns()) {
    universe_.Reach(Probe::kKilledByEngine);
    referee_.OnSignal(epoch);
  }
  reservation.runner->Die();
  reservation.lost = "it was released";
  universe_.After(universe_.Between(1ms, 50ms), [=, this] { FinishRelease(term, epoch); });
}

// Gone takes proof, which a node that is cut off cannot give.
void EngineModel::FinishRelease(Term term, Epoch epoch) {
  if (term != fence_.highest() || !Serving()) return;
  if (const auto found = reservations_.find(epoch); found != reservations_.end()) {
    if (Unreachable(found->second))
      return universe_.After(1s, [=, this] { FinishRelease(term, epoch); });
    found->second.runner->Reap();
    referee_.OnFreed(epoch);
    reservations_.erase(found);
  }
  scheduler_.Release(epoch);
  Decide();
  Emit(term, protocol::ReservationGone{epoch});
}

void EngineModel::Decide() {
  const scheduler::Decisions decisions = scheduler_.Decide();
  for (const scheduler::Booking& booking : decisions.granted) Book(booking);
  for (const protocol::ReservationWaiting& waiting : decisions.waiting) {
    referee_.OnWaiting(waiting);
    Emit(fence_.highest(), waiting);
  }
}

void EngineModel::Book(const scheduler::Booking& booking) {
  const Epoch epoch = booking.epoch;
  Reservation& reservation = reservations_[epoch];
  reservation.share = booking.shares.front();
  reservation.seat = {.node = reservation.share.node, .port = static_cast<int>(epoch)};
  reservation.runner = std::make_shared<RunnerModel>(universe_, referee_, epoch, [this, epoch] {
    for (const auto& [term, client] : clients_) Report(term, epoch, false);
  });
  referee_.OnBooked(epoch);
  if (Unreachable(reservation)) referee_.OnCutOff(epoch);
  Emit(fence_.highest(), protocol::ReservationHeld{epoch, {reservation.seat}});
  Redial(fence_.highest(), epoch);
}

void EngineModel::Emit(Term term, const EngineEvent& event) {
  const auto client = clients_.find(term);
  if (client == clients_.end()) return;
  client->second.events.Send(Connection::kToController,
                             [listener = client->second.listener, event] { listener(event); });
}

void EngineModel::Redial(Term term, Epoch epoch) {
  if (auto broken = reservations_.at(epoch).connections.extract(term)) broken.mapped().Close();
  universe_.After(universe_.Between(1ms, 20ms), [=, this] { Dial(term, epoch); });
}

void EngineModel::Dial(Term term, Epoch epoch) {
  const auto found = reservations_.find(epoch);
  if (found == reservations_.end() || found->second.lost || !clients_.contains(term)) return;
  if (Unreachable(found->second)) return universe_.After(1s, [=, this] { Dial(term, epoch); });
  if (found->second.connections.try_emplace(term, universe_).second) Report(term, epoch, true);
}

void EngineModel::Report(Term term, Epoch epoch, bool reconnected) {
  const Reservation& reservation = reservations_.at(epoch);
  if (!reservation.connections.contains(term)) return;
  if (universe_.Happens(universe_.faults.lost_message)) return Redial(term, epoch);
  Emit(term,
       protocol::RunnerReported{
           .epoch = epoch, .report = reservation.runner->report(), .reconnected = reconnected});
}

void EngineModel::KillRunner(Epoch epoch, const std::string& why) {
  Reservation& reservation = reservations_.at(epoch);
  if (reservation.lost) return;
  universe_.Trace("runner {} is lost: {}", epoch, why);
  reservation.lost = why;
  reservation.runner->Die();
  referee_.OnLost(epoch);
  Emit(fence_.highest(), protocol::ReservationLost{epoch, why});
}

void EngineModel::AddNode(const NodeName& name, int cpus) {
  universe_.Trace("node {} is added with {} CPUs", name, cpus);
  nodes_.emplace(name, Node{.cpus = cpus});
  NodesChanged();
}

void EngineModel::RemoveNode(const NodeName& name) {
  for (const auto& [epoch, reservation] : reservations_) {
    if (reservation.seat.node == name) KillRunner(epoch, "its node was removed");
  }
  universe_.Trace("node {} is removed", name);
  nodes_.erase(name);
  NodesChanged();
}

void EngineModel::Drain(const NodeName& name, std::optional<Time> deadline) {
  universe_.Trace("node {} is drained{}", name, deadline ? " by a deadline" : "");
  nodes_.at(name).draining = true;
  nodes_.at(name).deadline = deadline;
  referee_.OnDrain(name, deadline.has_value());
  NodesChanged();
}

void EngineModel::Undrain(const NodeName& name) {
  universe_.Trace("node {} is undrained", name);
  nodes_.at(name).draining = false;
  referee_.OnUndrain(name);
  NodesChanged();
}

void EngineModel::CutOff(const NodeName& name, Duration duration) {
  universe_.Trace("node {} is cut off", name);
  nodes_.at(name).cut_off = true;
  for (const auto& [epoch, reservation] : reservations_) {
    if (reservation.seat.node != name) continue;
    referee_.OnCutOff(epoch);
    for (const auto& [term, client] : clients_) Redial(term, epoch);
  }
  universe_.After(duration, [this, name] {
    if (nodes_.contains(name)) nodes_.at(name).cut_off = false;
  });
}

bool EngineModel::Unreachable(const Reservation& reservation) const {
  const auto node = nodes_.find(reservation.seat.node);
  return node != nodes_.end() && node->second.cut_off;
}

void EngineModel::NodesChanged() {
  if (!Serving()) return;
  LoadScheduler();
  Emit(fence_.highest(), protocol::NodesDraining{Drains()});
  Decide();
}

void EngineModel::LoadScheduler() {
  std::vector<scheduler::Node> nodes;
  nodes.reserve(nodes_.size());
  for (const auto& [name, node] : nodes_) {
    nodes.push_back({name, {{"CPU", node.cpus * spec::kResourceUnit}}, node.draining});
  }
  std::vector<scheduler::Booking> bookings;
  bookings.reserve(reservations_.size());
  for (const auto& [epoch, reservation] : reservations_) {
    bookings.push_back({epoch, {reservation.share}});
  }
  scheduler_.Load(nodes, std::move(bookings));
}

std::vector<protocol::Drain> EngineModel::Drains() const {
  std::vector<protocol::Drain> drains;
  for (const auto& [name, node] : nodes_) {
    if (node.draining) drains.push_back({name, node.deadline});
  }
  return drains;
}

}  // namespace muster::sim
