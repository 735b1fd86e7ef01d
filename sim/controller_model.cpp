#include "sim/controller_model.h"

#include "base/overloaded.h"
#include "core/invariants.h"
#include "core/status.h"
#include "sim/narration.h"
#include "sim/world.h"

namespace muster::sim {
namespace {

// Unwinds a flush whose process is no more.
struct Ended : std::exception {};

std::vector<core::GatewayName> GatewayNames(const World& world) {
  std::vector<core::GatewayName> names;
  names.reserve(world.gateways.size());
  for (const GatewayModel& gateway : world.gateways) names.push_back(gateway.name());
  return names;
}

}  // namespace

ControllerModel::ControllerModel(World& world)
    : world_(world),
      universe_(world.universe),
      term_(world.store.Claim()),
      cluster_("sim", term_, GatewayNames(world)),
      from_operator_(universe_) {}

void ControllerModel::Start() {
  universe_.Trace("controller {} starts", term_);
  if (universe_.Happens(universe_.faults.failed_listing)) {
    universe_.Reach(Probe::kListingFailed);
    return Crash();
  }
  const protocol::Inventory inventory = world_.engine.Recover(term_, Listener());
  for (GatewayModel& gateway : world_.gateways) gateway.Join(term_, Listener());
  Accept(cluster_.Recover(world_.store.Load(), inventory, universe_.now()));
}

std::function<void(core::Input)> ControllerModel::Listener() {
  return [self = weak_from_this()](const core::Input& input) {
    if (const auto controller = self.lock()) controller->Handle(input);
  };
}

void ControllerModel::Tell(const protocol::Target& target) {
  from_operator_.Send(Connection::kToController,
                      [listener = Listener(), target] { listener(target); });
}

void ControllerModel::Handle(const core::Input& input) {
  if (!alive_) return;
  if (stalled_) return backlog_.push_back([this, input] { Handle(input); });
  if (universe_.tracing()) universe_.Trace("controller {} hears {}", term_, Narrate(input));
  core::Step step = cluster_.Handle(input, universe_.now());
  if (!step.writes.empty() && this == world_.controller.get()) {
    world_.referee.OnStatus(core::StatusOf(cluster_.state(), universe_.now()));
  }
  Accept(std::move(step));
  const std::string_view broken = core::BrokenRule(cluster_.state());
  Expect(broken.empty(), "the core broke its rule '{}'", broken);
}

void ControllerModel::Accept(core::Step step) {
  if (std::exchange(wake_at_, step.wake_at) != step.wake_at && step.wake_at) {
    universe_.At(*step.wake_at, [self = shared_from_this(), when = step.wake_at] {
      if (self->wake_at_ == when) self->Handle(core::Wake{});
    });
  }
  if (step.writes.empty() && step.commands.empty()) return;
  outbox_.Add(std::move(step));
  if (flush_owed_since_) return;
  flush_owed_since_ = universe_.now();
  universe_.After(universe_.Between(0ms, 3ms), [self = shared_from_this()] { self->Flush(); });
}

void ControllerModel::Flush() {
  if (!alive_) return;
  if (stalled_) return backlog_.push_back([this] { Flush(); });
  try {
    outbox_.Flush([this](const auto& writes) { Commit(writes); },
                  [this](core::Command command) { Run(std::move(command)); });
  } catch (const Ended&) {
    Crash();
  }
  flush_owed_since_.reset();
}

// A crash here also stands for a power loss or a full disk: what was not synced is not there.
void ControllerModel::Commit(const std::vector<core::Write>& writes) {
  for (const core::Write& write : writes) {
    if (universe_.Happens(universe_.faults.crash)) {
      universe_.Reach(Probe::kCrashBetweenWrites);
      throw Ended();
    }
    if (!world_.store.Write(term_, write)) {
      universe_.Reach(Probe::kStaleCommitRefused);
      throw Ended();
    }
    if (universe_.tracing()) universe_.Trace("controller {} stores {}", term_, Narrate(write));
    world_.referee.OnStored(write, *flush_owed_since_);
  }
}

void ControllerModel::Run(core::Command command) {
  if (!alive_) return;
  if (universe_.Happens(universe_.faults.crash)) {
    universe_.Reach(Probe::kCrashBetweenCommands);
    return Crash();
  }
  if (universe_.Happens(universe_.faults.stall)) Stall();
  if (stalled_) return backlog_.push_back([this, command] { Run(command); });
  if (universe_.tracing()) universe_.Trace("controller {} {}", term_, Narrate(command));
  EngineModel& engine = world_.engine;
  std::visit(
      Overloaded{
          [&](const core::Reserve& reserve) { engine.Reserve(term_, reserve.request); },
          [&](const core::SendOrders& to) { engine.Send(term_, to.epoch, to.member, to.orders); },
          [&](const core::Release& release) { engine.Release(term_, release.epoch); },
          [&](const core::SendRoutes& to) { world_.Gateway(to.gateway).Send(term_, to.update); },
          [&](const protocol::Event& event) { world_.referee.OnEvent(event); },
      },
      command);
}

void ControllerModel::Crash() {
  if (!std::exchange(alive_, false)) return;
  universe_.Trace("controller {} ends", term_);
  world_.engine.Leave(term_);
  for (GatewayModel& gateway : world_.gateways) gateway.Leave(term_);
  world_.Replace(*this);
}

// It is given up for dead, and replaced, while it sleeps.
void ControllerModel::Stall() {
  if (!alive_ || std::exchange(stalled_, true)) return;
  universe_.Trace("controller {} stalls", term_);
  world_.Replace(*this);
  universe_.After(universe_.Between(6s, 40s), [self = shared_from_this()] { self->WakeUp(); });
}

void ControllerModel::WakeUp() {
  universe_.Trace("controller {} wakes up", term_);
  stalled_ = false;
  for (const auto& action : std::exchange(backlog_, {})) action();
  universe_.After(10s, [self = shared_from_this()] { self->Crash(); });
}

}  // namespace muster::sim
