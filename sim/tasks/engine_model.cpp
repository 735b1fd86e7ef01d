#include "task_sim/engine_model.h"

#include <algorithm>

#include "task_sim/world.h"

namespace muster::task_sim {

using protocol::Phase;
using tasks::Find;

bool Booking::Running() const {
  return report.phase == Phase::kStarting || report.phase == Phase::kReady;
}

std::vector<scheduler::Share> Booking::Held() const {
  std::vector<scheduler::Share> held;
  for (int member = 0; member < std::ssize(shares) && !parked_in; ++member) {
    if (lost.contains(member) && lost.at(member).node_gone) continue;
    held.push_back(shares[member]);
    if (cpu_lent) held.back().resources.erase(tasks::kCpu);
  }
  return held;
}

EngineModel::EngineModel(World& world)
    : world_(world), universe_(world.universe), events_(universe_) {}

protocol::Inventory EngineModel::Recover() {
  open_ = true;
  scheduler_ = {};
  Reload();
  protocol::Inventory inventory{.drains = Drains()};
  for (auto& [epoch, booking] : bookings) {
    if (std::exchange(booking.releasing, false) && !booking.request.room_only) {
      booking.lost.try_emplace(0, protocol::ReservationLost{epoch, "its runner ended"});
    }
    for (const auto& [member, lost] : booking.lost) inventory.lost.push_back(lost);
    if (booking.lost.size() < booking.shares.size()) inventory.held.push_back(HeldEvent(epoch));
    Report(epoch, true);
  }
  return inventory;
}

void EngineModel::Leave() {
  open_ = false;
  ++openings_;
  events_.Break();
  waiting.clear();
  freed_.clear();
}

void EngineModel::Reserve(const protocol::ReservationRequest& request) {
  if (bookings.contains(request.epoch) || freed_.contains(request.epoch)) return;
  waiting[request.epoch] = request;
  scheduler_.Reserve(request);
  SettleSoon();
}

void EngineModel::Send(Epoch epoch, const protocol::Orders& orders) {
  const Booking* booking = Find(bookings, epoch);
  if (booking == nullptr || !booking->lost.empty() || booking->releasing) return;
  if (orders.stop_within) {
    universe_.After(universe_.Between(0ms, 20ms), [this, epoch] { EndProcess(epoch, true); });
  } else if (booking->report.phase == Phase::kIdle) {
    Launch(epoch, orders);
  }
}

void EngineModel::Release(Epoch epoch) {
  Booking* booking = Find(bookings, epoch);
  if (booking == nullptr) {
    waiting.erase(epoch);
    scheduler_.Release(epoch);
    freed_.insert(epoch);
    return SettleSoon();
  }
  booking->releasing = true;
  EndProcess(epoch, false);
  universe_.After(universe_.Between(0ms, 20ms), [this, epoch, opening = openings_] {
    if (opening != openings_) return;
    freed_.insert(epoch);
    SettleSoon();
  });
}

void EngineModel::Park(Epoch epoch, const std::string& pool) {
  if (Booking* booking = Find(bookings, epoch)) booking->parked_in = pool;
  LendCpu(epoch, false);
}

void EngineModel::LendCpu(Epoch epoch, bool lent) {
  Booking* booking = Find(bookings, epoch);
  if (booking == nullptr) return;
  booking->cpu_lent = lent;
  scheduler_.Rebook(epoch, booking->Held());
  SettleSoon();
}

std::vector<protocol::NodeUse> EngineModel::Nodes() const {
  std::map<NodeName, spec::Resources> booked;
  for (const auto& [epoch, booking] : bookings) {
    for (const auto& share : booking.Held()) scheduler::AddTo(booked[share.node], share.resources);
  }
  std::vector<protocol::NodeUse> uses;
  uses.reserve(nodes.size());
  for (const auto& [name, node] : nodes)
    uses.push_back({node, booked[name], drains.contains(name)});
  return uses;
}

void EngineModel::AddNode(spec::Node node) {
  universe_.Trace("node {} is added", node.name);
  node.labels[std::string(spec::kNodeIdLabel)] = node.name;
  nodes.try_emplace(node.name, node);
  Reload();
}

void EngineModel::RemoveNode(const NodeName& name) {
  universe_.Trace("node {} is removed", name);
  nodes.erase(name);
  for (const auto& [epoch, booking] : bookings) {
    for (int member = 0; member < std::ssize(booking.shares); ++member) {
      if (booking.shares[member].node == name) Lose(epoch, member, true);
    }
  }
  Undrain(name);
}

void EngineModel::Drain(const NodeName& name, std::optional<Time> deadline) {
  universe_.Trace("node {} drains", name);
  drains[name] = deadline;
  Post(protocol::NodesDraining{Drains()});
  Reload();
}

void EngineModel::Undrain(const NodeName& name) {
  if (drains.erase(name) != 0) Post(protocol::NodesDraining{Drains()});
  Reload();
}

void EngineModel::KillProcess(Epoch epoch) {
  Booking& booking = bookings.at(epoch);
  if (!booking.Running()) return;
  universe_.Trace("worker {} dies", epoch);
  world_.referee.OnDeath(epoch, protocol::Ending::kWorkerDied);
  booking.report.failure = "The process exited with status 1.";
  EndProcess(epoch, true);
}

void EngineModel::KillRunner(Epoch epoch) {
  universe_.Trace("the runner of {} dies", epoch);
  if (bookings.at(epoch).lost.empty()) Lose(epoch, 0, false);
}

void EngineModel::Print(Epoch epoch, const std::string& text) {
  protocol::Printed& printed = bookings.at(epoch).report.printed;
  printed = {printed.to, printed.to + std::ssize(text), text};
  Report(epoch);
}

void EngineModel::Post(protocol::EngineEvent event) {
  if (open_) events_.Send([this, event = std::move(event)] { world_.controller.Handle(event); });
}

void EngineModel::Report(Epoch epoch, bool reconnected) {
  const Booking& booking = bookings.at(epoch);
  if (booking.request.room_only || !booking.lost.empty() || booking.releasing) return;
  Post(protocol::RunnerReported{epoch, 0, booking.report, reconnected});
}

void EngineModel::Reload() {
  std::vector<scheduler::Node> listed;
  listed.reserve(nodes.size());
  for (const auto& [name, node] : nodes) {
    listed.push_back({name, node.resources, drains.contains(name), node.labels});
  }
  std::vector<scheduler::Booking> booked;
  booked.reserve(bookings.size());
  for (const auto& [epoch, booking] : bookings) booked.push_back({epoch, booking.Held()});
  scheduler_.Load(listed, std::move(booked));
  SettleSoon();
  if (open_) events_.Send([this] { world_.controller.RefreshNodes(); });
}

void EngineModel::SettleSoon() {
  if (!std::exchange(settling_, true)) universe_.After(1ms, [this] { Settle(); });
}

void EngineModel::Settle() {
  settling_ = false;
  if (!open_) return;
  const std::set<Epoch> freed = std::exchange(freed_, {});
  for (const Epoch epoch : freed) {
    bookings.erase(epoch);
    scheduler_.Release(epoch);
  }
  const scheduler::Decisions decisions = scheduler_.Decide();
  for (const auto& placed : decisions.granted) world_.referee.OnPlaced(placed, decisions);
  for (const auto& placed : decisions.granted) Grant(placed);
  world_.referee.OnDecided();
  for (const auto& wait : decisions.waiting) Post(wait);
  for (const Epoch epoch : freed) Post(protocol::ReservationGone{epoch});
}

void EngineModel::Grant(const scheduler::Booking& placed) {
  const protocol::ReservationRequest request = waiting.extract(placed.epoch).mapped();
  const auto warm = std::ranges::find_if(bookings, [&](const auto& entry) {
    const Booking& booking = entry.second;
    const bool node_gone = booking.lost.contains(0) && booking.lost.at(0).node_gone;
    return !request.pool.empty() && booking.parked_in == request.pool && !node_gone &&
           booking.shares == placed.shares;
  });
  if (warm == bookings.end()) {
    bookings[placed.epoch] = {.request = request, .shares = placed.shares};
    Post(HeldEvent(placed.epoch));
    return Report(placed.epoch, true);
  }
  auto& [epoch, booking] = *warm;
  world_.Reach(Probe::kWarmWorkerReused);
  booking.request = request;
  booking.parked_in.reset();
  scheduler_.Release(placed.epoch);
  scheduler_.Rebook(epoch, booking.Held());
  protocol::ReservationHeld held = HeldEvent(epoch);
  held.answers = placed.epoch;
  Post(held);
}

void EngineModel::Launch(Epoch epoch, const protocol::Orders& orders) {
  Booking& booking = bookings.at(epoch);
  booking.brief = protocol::Decode<protocol::WorkerBrief>(orders.launch.code.args);
  world_.referee.OnLaunch(epoch);
  booking.report = {.phase = Phase::kStarting, .pid = next_pid_++};
  Report(epoch);
  universe_.After(universe_.Between(20ms, 200ms), [this, epoch] {
    Booking* started = Find(bookings, epoch);
    if (started == nullptr || !started->Running()) return;
    if (broken_nodes.contains(started->node())) return KillProcess(epoch);
    started->report.phase = Phase::kReady;
    Report(epoch);
    world_.OnListening(epoch);
  });
}

void EngineModel::EndProcess(Epoch epoch, bool tell) {
  Booking* booking = Find(bookings, epoch);
  if (booking == nullptr || booking->report.phase == Phase::kExited) return;
  booking->report.phase = Phase::kExited;
  world_.OnProcessEnded(epoch);
  if (tell) Report(epoch);
}

void EngineModel::Lose(Epoch epoch, int member, bool node_gone) {
  Booking& booking = bookings.at(epoch);
  const protocol::ReservationLost lost{
      epoch, node_gone ? "its node was removed" : "its runner died", member, node_gone};
  if (booking.lost.insert_or_assign(member, lost).second && !booking.releasing) Post(lost);
  world_.referee.OnDeath(epoch,
                         node_gone ? protocol::Ending::kNodeDied : protocol::Ending::kWorkerDied);
  EndProcess(epoch, false);
}

protocol::ReservationHeld EngineModel::HeldEvent(Epoch epoch) const {
  const Booking& booking = bookings.at(epoch);
  protocol::ReservationHeld held{.epoch = epoch};
  for (const auto& share : booking.shares) held.nodes.push_back(share.node);
  if (!booking.request.room_only) held.seats.push_back({booking.node(), "host", 1});
  return held;
}

std::vector<protocol::Drain> EngineModel::Drains() const {
  std::vector<protocol::Drain> listed;
  listed.reserve(drains.size());
  for (const auto& [name, deadline] : drains) listed.push_back({name, deadline});
  return listed;
}

}  // namespace muster::task_sim
