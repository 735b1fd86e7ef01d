#include "task_sim/controller_model.h"

#include <algorithm>
#include <iterator>

#include "base/overloaded.h"
#include "task_sim/world.h"
#include "tasks/concerns.h"

namespace muster::task_sim {
namespace {

void ExpectWaitsExplained(const tasks::State& state) {
  const auto waits = [](const auto& entry) { return entry.second.wait.has_value(); };
  const std::vector<protocol::Concern> concerns = tasks::ConcernsOf(state);
  if (std::ranges::any_of(state.claims, waits) || std::ranges::any_of(state.groups, waits)) {
    sim::Expect(!concerns.empty() && !concerns.front().cause.empty(),
                "P7: work waits without a word");
  } else {
    sim::Expect(concerns.empty() || !state.drains.empty(),
                "P7: nothing waits, yet there is a concern");
  }
}

}  // namespace

ControllerModel::ControllerModel(World& world) : world_(world), universe_(world.universe) {}

void ControllerModel::Start() {
  universe_.Trace("controller {} starts", ++term_);
  std::vector<tasks::Record> records;
  records.reserve(store.size());
  for (const auto& [key, record] : store) {
    // Only now and then, since text costs more than all the rest of a run.
    records.push_back(term_ % 8 == 3 ? tasks::DecodeRecord(tasks::EncodeRecord(record)) : record);
  }
  const protocol::Inventory inventory = world_.engine.Recover();
  Accept(broker_.emplace("sim", term_)
             .Recover(std::move(records), inventory, SeeNodes(), universe_.now()));
  Suspend(suspended_);
  for (DriverModel& driver : world_.drivers) driver.OnControllerStarted();
}

void ControllerModel::Crash() {
  if (!up()) return;
  universe_.Trace("controller {} crashes", term_);
  broker_.reset();
  pending_ = {};
  world_.engine.Leave();
  for (DriverModel& driver : world_.drivers) driver.OnControllerCrashed();
  universe_.After(downtime, [this] { Start(); });
}

void ControllerModel::Handle(const tasks::Input& input) {
  if (!broker_) return;
  world_.referee.OnInput(input);
  Accept(broker_->Handle(input, universe_.now()));
  if (std::holds_alternative<protocol::EngineEvent>(input)) ExpectWaitsExplained(broker_->state());
}

void ControllerModel::RefreshNodes() { Handle(SeeNodes()); }

void ControllerModel::Suspend(bool suspended) {
  suspended_ = suspended;
  Handle(tasks::Suspension{suspended});
}

tasks::NodesSeen ControllerModel::SeeNodes() const {
  tasks::NodesSeen seen;
  for (const auto& [name, node] : world_.engine.nodes) seen.nodes.push_back(node);
  return seen;
}

void ControllerModel::Accept(tasks::Step step) {
  if (std::exchange(pending_.wake_at, step.wake_at) != step.wake_at && step.wake_at) {
    universe_.At(*step.wake_at, [this, when = step.wake_at] {
      if (pending_.wake_at == when) Handle(tasks::Wake{});
    });
  }
  for (const tasks::Command& command : step.commands) world_.referee.OnCommand(command);
  std::ranges::move(step.writes, std::back_inserter(pending_.writes));
  std::ranges::move(step.commands, std::back_inserter(pending_.commands));
  if ((step.writes.empty() && step.commands.empty()) || std::exchange(flush_owed_, true)) return;
  universe_.After(universe_.Between(0ms, 3ms), [this] { Flush(); });
}

void ControllerModel::Flush() {
  flush_owed_ = false;
  for (const tasks::Write& write : std::exchange(pending_.writes, {})) {
    if (universe_.Happens(universe_.faults.crash)) {
      world_.Reach(Probe::kCrashBetweenWrites);
      return Crash();
    }
    if (universe_.tracing()) {
      universe_.Trace("  {} := {}", write.key, write.record ? EncodeRecord(*write.record) : "");
    }
    store.erase(write.key);
    if (write.record) world_.referee.OnStored(store[write.key] = *write.record);
  }
  for (const tasks::Command& command : std::exchange(pending_.commands, {})) {
    if (universe_.Happens(universe_.faults.crash)) {
      world_.Reach(Probe::kCrashBetweenCommands);
      return Crash();
    }
    Run(command);
  }
}

void ControllerModel::Run(const tasks::Command& command) {
  EngineModel& engine = world_.engine;
  std::visit(Overloaded{
                 [&](const tasks::Reserve& reserve) {
                   universe_.Trace("  reserve {}", reserve.request.epoch);
                   engine.Reserve(reserve.request);
                 },
                 [&](const tasks::SendOrders& to) { engine.Send(to.epoch, to.orders); },
                 [&](const tasks::Release& release) {
                   universe_.Trace("  release {}", release.epoch);
                   engine.Release(release.epoch);
                 },
                 [&](const tasks::Park& park) {
                   universe_.Trace("  park {} in '{:.6}'", park.epoch, park.pool);
                   engine.Park(park.epoch, park.pool);
                 },
                 [&](const tasks::LendCpu& lend) { engine.LendCpu(lend.epoch, lend.lent); },
                 [&](const tasks::Tell& tell) { world_.Driver(tell.driver).Post(tell.message); },
                 [&](const tasks::TellNodes& tell) {
                   protocol::Answer answer{.id = tell.id};
                   for (const auto& use : engine.Nodes()) {
                     answer.nodes.push_back(tasks::ListingOf(use));
                   }
                   world_.Driver(tell.driver).Post(answer);
                 },
             },
             command);
}

}  // namespace muster::task_sim
