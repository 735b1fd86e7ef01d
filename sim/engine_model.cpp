#include "sim/engine_model.h"

#include <algorithm>
#include <utility>

#include "sim/referee.h"

namespace muster::sim {

using protocol::EngineEvent;

bool EngineModel::Reservation::IsOn(const NodeName& node) const {
  return std::ranges::count(shares, node, &scheduler::Share::node) != 0;
}

bool EngineModel::Reservation::AnyProcessRuns() const {
  return std::ranges::any_of(members, [](const Member& m) { return m.runner->ProcessRuns(); });
}

protocol::Inventory EngineModel::Recover(Term term, std::function<void(EngineEvent)> listener) {
  std::ignore = fence_.Admit(term);
  clients_.emplace(term, Client{std::move(listener), Connection(universe_)});
  scheduler_ = {};
  LoadScheduler();
  protocol::Inventory inventory{.drains = Drains()};
  for (const auto& [epoch, reservation] : reservations_) List(term, epoch, inventory);
  return inventory;
}

void EngineModel::List(Term term, Epoch epoch, protocol::Inventory& inventory) {
  const std::vector<Member>& members = reservations_.at(epoch).members;
  std::size_t alive = 0;
  for (int number = 0; std::cmp_less(number, members.size()); ++number) {
    if (const auto& lost = members[number].lost) {
      inventory.lost.push_back({epoch, *lost, number});
      continue;
    }
    ++alive;
    Redial(term, epoch, number);
    const protocol::Phase phase = members[number].runner->report().phase;
    if (phase == protocol::Phase::kIdle) universe_.Reach(Probe::kAdoptedBeforeItsRank);
    if (phase == protocol::Phase::kStarting) universe_.Reach(Probe::kAdoptedWhileStarting);
  }
  if (alive > 0) inventory.held.push_back(HeldOf(epoch));
  if (alive > 0 && alive < members.size()) universe_.Reach(Probe::kPartlyLostAdopted);
}

protocol::ReservationHeld EngineModel::HeldOf(Epoch epoch) const {
  protocol::ReservationHeld held{.epoch = epoch, .rendezvous_port = static_cast<int>(epoch)};
  for (const Member& member : reservations_.at(epoch).members) {
    held.seats.push_back(member.seat);
    held.nodes.push_back(member.seat.node);
  }
  return held;
}

// Orders that a controller sent before it died still arrive.
void EngineModel::Leave(Term term) {
  clients_.erase(term);
  for (auto& [epoch, reservation] : reservations_) {
    for (Member& member : reservation.members) member.connections.erase(term);
  }
}

void EngineModel::Reserve(Term term, const protocol::ReservationRequest& request) {
  if (!fence_.Admit(term)) return;
  referee_.OnReserve(request);
  scheduler_.Reserve(request);
  AfterTheStep([this] { Decide(); });
}

void EngineModel::Send(Term term, Epoch epoch, int number, const protocol::Orders& orders) {
  const auto found = reservations_.find(epoch);
  if (found == reservations_.end()) return;
  Member& member = found->second.members.at(number);
  if (!member.connections.contains(term)) return;
  if (universe_.Happens(universe_.faults.lost_message)) return Redial(term, epoch, number);
  member.connections.at(term).Send(Connection::kFromController,
                                   [runner = member.runner, orders] { runner->Receive(orders); });
}

void EngineModel::Release(Term term, Epoch epoch) {
  if (!fence_.Admit(term)) return;
  const auto found = reservations_.find(epoch);
  if (found == reservations_.end()) {
    scheduler_.Release(epoch);
    return AfterTheStep([=, this] { FinishRelease(term, epoch); });
  }
  for (Member& member : found->second.members) {
    if (!member.runner->dead() && member.runner->ProcessRuns()) {
      universe_.Reach(Probe::kKilledByEngine);
      referee_.OnKill(epoch);
    }
    member.runner->Die();
    member.lost = "it was released";
  }
  universe_.After(universe_.Between(1ms, 50ms), [=, this] { FinishRelease(term, epoch); });
}

// Gone takes proof, which a node that is cut off cannot give.
void EngineModel::FinishRelease(Term term, Epoch epoch) {
  if (term != fence_.highest() || !Serving()) return;
  if (const auto found = reservations_.find(epoch); found != reservations_.end()) {
    std::vector<Member>& members = found->second.members;
    if (std::ranges::any_of(members, [&](const Member& member) { return Unreachable(member); })) {
      return universe_.After(1s, [=, this] { FinishRelease(term, epoch); });
    }
    for (const Member& member : members) member.runner->Reap();
    referee_.OnFreed(epoch);
    reservations_.erase(found);
  }
  scheduler_.Release(epoch);
  Decide();
  Emit(term, protocol::ReservationGone{epoch});
}

void EngineModel::AfterTheStep(const std::function<void()>& action) {
  if (!decides_by_step) return action();
  universe_.After(Duration::zero(), action);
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
  reservation.shares = booking.shares;
  for (int number = 0; const scheduler::Share& share : booking.shares) {
    const auto report = [this, epoch, number] {
      for (const auto& [term, client] : clients_) Report(term, epoch, number, false);
    };
    reservation.members.push_back(
        {.seat = {.node = share.node, .host = std::to_string(epoch), .port = number},
         .runner = std::make_shared<RunnerModel>(universe_, referee_, epoch, number, report)});
    if (Unreachable(reservation.members.back())) referee_.OnCutOff(epoch);
    Redial(fence_.highest(), epoch, number++);
  }
  referee_.OnBooked(epoch);
  Emit(fence_.highest(), HeldOf(epoch));
}

void EngineModel::Emit(Term term, const EngineEvent& event) {
  const auto client = clients_.find(term);
  if (client == clients_.end()) return;
  client->second.events.Send(Connection::kToController,
                             [listener = client->second.listener, event] { listener(event); });
}

void EngineModel::Redial(Term term, Epoch epoch, int number) {
  Member& member = reservations_.at(epoch).members[number];
  if (auto broken = member.connections.extract(term)) broken.mapped().Close();
  universe_.After(universe_.Between(1ms, 20ms), [=, this] { Dial(term, epoch, number); });
}

void EngineModel::Dial(Term term, Epoch epoch, int number) {
  const auto found = reservations_.find(epoch);
  if (found == reservations_.end() || !clients_.contains(term)) return;
  Member& member = found->second.members[number];
  if (member.lost) return;
  if (Unreachable(member)) return universe_.After(1s, [=, this] { Dial(term, epoch, number); });
  member.ever_reached = true;
  if (member.connections.try_emplace(term, universe_).second) Report(term, epoch, number, true);
}

void EngineModel::Report(Term term, Epoch epoch, int number, bool reconnected) {
  const Member& member = reservations_.at(epoch).members[number];
  if (!member.connections.contains(term)) return;
  if (universe_.Happens(universe_.faults.lost_message)) return Redial(term, epoch, number);
  Emit(term, protocol::RunnerReported{epoch, number, member.runner->report(), reconnected});
}

void EngineModel::KillRunner(Epoch epoch, int number, const std::string& why) {
  Member& member = reservations_.at(epoch).members[number];
  if (member.lost) return;
  universe_.Trace("runner {}.{} is lost: {}", epoch, number, why);
  member.lost = why;
  member.runner->Die();
  referee_.OnLost(epoch);
  Emit(fence_.highest(), protocol::ReservationLost{epoch, why, number});
}

void EngineModel::KillRunners(const std::optional<NodeName>& node, const std::string& why) {
  for (const auto& [epoch, reservation] : reservations_) {
    for (int number = 0; std::cmp_less(number, reservation.members.size()); ++number) {
      if (!node || reservation.shares[number].node == *node) KillRunner(epoch, number, why);
    }
  }
}

void EngineModel::AddNode(const NodeName& name, int cpus) {
  universe_.Trace("node {} is added with {} CPUs", name, cpus);
  nodes_.emplace(name, Node{.cpus = cpus});
  NodesChanged();
}

void EngineModel::RemoveNode(const NodeName& name) {
  KillRunners(name, "its node was removed");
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
    for (int number = 0; std::cmp_less(number, reservation.members.size()); ++number) {
      if (reservation.shares[number].node != name) continue;
      referee_.OnCutOff(epoch);
      for (const auto& [term, client] : clients_) Redial(term, epoch, number);
    }
  }
  universe_.After(duration, [this, name] {
    if (nodes_.contains(name)) nodes_.at(name).cut_off = false;
  });
}

bool EngineModel::Unreachable(const Member& member) const {
  const auto node = nodes_.find(member.seat.node);
  return node != nodes_.end() && node->second.cut_off;
}

void EngineModel::NodesChanged() {
  if (!Serving()) return;
  LoadScheduler();
  Emit(fence_.highest(), protocol::NodesDraining{Drains()});
  AfterTheStep([this] { Decide(); });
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
    bookings.push_back({epoch, reservation.shares});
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
