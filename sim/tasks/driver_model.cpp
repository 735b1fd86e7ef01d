#include "task_sim/driver_model.h"

#include "base/overloaded.h"
#include "task_sim/world.h"

namespace muster::task_sim {

using tasks::Find;

DriverModel::DriverModel(World& world, protocol::Hello hello)
    : world_(world), hello_(std::move(hello)), up_(world.universe), down_(world.universe) {
  if (world_.controller.up()) Connect();
}

protocol::LeaseId DriverModel::Ask(std::string options, NodeName avoid) {
  const protocol::LeaseId lease = next_id_++;
  Say(leases[lease].ask = {lease, std::move(options), std::move(avoid)});
  return lease;
}

void DriverModel::Release(protocol::LeaseId lease, bool retire, bool kill) {
  if (leases.erase(lease) != 0) Say(protocol::ReleaseLease{lease, retire, kill});
}

protocol::ActorId DriverModel::CreateActor(const std::string& options, const std::string& payload) {
  const protocol::QuestionId question = next_id_++;
  protocol::ActorId actor = fmt::format("{}a{}", id(), question);
  Say(unanswered_[question] = protocol::CreateActor{question, actor, options, "Class", "methods"});
  Say(starts_[actor] = {actor, payload});
  return actor;
}

protocol::GroupId DriverModel::CreateGroup(const std::string& options) {
  const protocol::QuestionId question = next_id_++;
  protocol::GroupId group = fmt::format("{}g{}", id(), question);
  Say(unanswered_[question] = protocol::CreateGroup{question, group, options});
  return group;
}

void DriverModel::SetState(protocol::WorkerState state) {
  if (state.blocked) world_.referee.OnBlocked(worker());
  Say(state_ = state);
}

void DriverModel::Say(const protocol::FromDriver& message) {
  leaving = leaving || std::holds_alternative<protocol::Leave>(message);
  if (!connected_ || !active()) return;
  up_.Send([this, message] {
    if (world_.universe.tracing()) world_.universe.Trace("{} says {}", id(), Encode(message));
    // As the shell does, since a driver may name a node that has only just been added.
    if (std::holds_alternative<protocol::AskLease>(message) ||
        std::holds_alternative<protocol::StartActor>(message)) {
      world_.controller.RefreshNodes();
    }
    world_.controller.Handle(tasks::DriverSaid{id(), message});
  });
}

void DriverModel::Die() {
  if (!std::exchange(alive_, false)) return;
  world_.universe.Trace("{} dies", id());
  down_.Break();
  if (!world_.controller.up()) return world_.Reach(Probe::kDriverDiedUnseen);
  up_.Send([this] { world_.controller.Handle(tasks::DriverGone{id()}); });
}

void DriverModel::Post(protocol::ToDriver message) {
  if (connected_ && alive_) down_.Send([this, message = std::move(message)] { Hear(message); });
}

void DriverModel::OnControllerStarted() {
  if (!alive_ && world_.controller.state().drivers.contains(id())) {
    up_.Send([this] { world_.controller.Handle(tasks::DriverGone{id()}); });
  }
  if (!active()) return;
  world_.universe.After(world_.universe.Between(0ms, 250ms), [this] {
    if (world_.controller.up() && active() && !connected_) Connect();
  });
}

void DriverModel::OnControllerCrashed() {
  connected_ = false;
  up_.Break();
  down_.Break();
}

void DriverModel::OnWorkerEnded(Epoch worker) {
  for (auto& [id, lease] : leases) {
    if (lease.granted && lease.granted->worker.id == worker) Break(lease);
  }
}

void DriverModel::Connect() {
  connected_ = true;
  hello_.resumed = welcome.has_value();
  hello_.leases.clear();
  for (const auto& [id, lease] : leases) hello_.leases.push_back(id);
  up_.Send([this, hello = hello_] { world_.controller.Handle(tasks::DriverJoined{hello, {}}); });

  if (worker() != 0) Say(state_);
  for (const auto& [id, question] : unanswered_) Say(question);
  for (const auto& [id, start] : starts_) Say(start);
  for (const auto& [id, actor] : actors) Say(protocol::WatchActor{id});
  for (const auto& [id, group] : groups) Say(protocol::WatchGroup{id});
  for (const auto& [id, lease] : leases) {
    Say(lease.ask);
    if (lease.broken) Say(protocol::LeaseBroken{id});
  }
  if (leaving) Say(protocol::Leave{});
}

void DriverModel::Hear(const protocol::ToDriver& message) {
  if (dismissed) return;
  if (world_.universe.tracing()) world_.universe.Trace("{} hears {}", id(), Encode(message));
  std::visit(Overloaded{
                 [&](const protocol::Welcome& first) {
                   if (!std::exchange(welcome, first)) world_.OnWelcomed(*this);
                 },
                 [&](const protocol::Dismissed& last) {
                   world_.referee.OnDismissed(*this, last.reason);
                   dismissed = last.reason;
                 },
                 [&](const protocol::Answer& latest) {
                   answer = latest;
                   unanswered_.erase(latest.id);
                   if (latest.actor) actors.try_emplace(latest.actor->actor);
                   if (latest.group) groups[latest.group->group] = *latest.group;
                 },
                 [&](const protocol::LeaseWaiting& waiting) {
                   if (LeaseView* lease = Find(leases, waiting.lease)) lease->wait = waiting.wait;
                 },
                 [&](const protocol::LeaseGranted& granted) { HearGrant(granted); },
                 [&](const protocol::LeaseEnded& ended) { HearEnd(ended); },
                 [&](const protocol::ActorChanged& actor) {
                   world_.referee.OnActorChanged(actors[actor.actor], actor);
                   actors[actor.actor] = actor;
                   if (actor.state != protocol::ActorState::kDependenciesUnready)
                     starts_.erase(actor.actor);
                 },
                 [&](const protocol::GroupChanged& group) { groups[group.group] = group; },
                 [&](const protocol::WorkerOutput& printed) { output += printed.text; },
             },
             message);
}

void DriverModel::HearGrant(const protocol::LeaseGranted& granted) {
  LeaseView* lease = Find(leases, granted.lease);
  if (lease == nullptr) return;
  Expect(!lease->ended, "{} was granted lease {} after its end", id(), granted.lease);
  if (const auto earlier = std::exchange(lease->granted, granted)) {
    Expect(earlier->worker.id == granted.worker.id, "a lease of {} changed its worker", id());
    if (lease->granted_in < world_.controller.term()) world_.Reach(Probe::kLeaseOutlivedController);
    return;
  }
  lease->granted_in = world_.controller.term();
  world_.referee.OnGranted(*this, *lease);
  const Booking* booking = Find(world_.engine.bookings, granted.worker.id);
  if (booking == nullptr || !booking->Running()) Break(*lease);
  on_lease(granted.lease);
}

void DriverModel::HearEnd(const protocol::LeaseEnded& ended) {
  LeaseView* lease = Find(leases, ended.lease);
  if (lease == nullptr) return;
  if (const auto earlier = std::exchange(lease->ended, ended)) {
    return Expect(earlier == ended, "a lease of {} ended in two ways", id());
  }
  world_.referee.OnEnded(*lease);
  on_lease(ended.lease);
}

void DriverModel::Break(LeaseView& lease) {
  lease.broken = true;
  Say(protocol::LeaseBroken{lease.ask.lease});
}

}  // namespace muster::task_sim
