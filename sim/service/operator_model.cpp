#include "servicesim/operator_model.h"

#include <algorithm>
#include <utility>

#include "base/overloaded.h"
#include "servicesim/world.h"

namespace muster::service::model {
namespace {

constexpr Duration kStatusPatience = std::chrono::seconds(5);

}  // namespace

OperatorModel::OperatorModel(World& world)
    : world_(world), service_([&world] { return fmt::format("c{}", ++world.ids_drawn); }) {}

void OperatorModel::Handle(const Input& input) {
  if (frozen_) return backlog_.push_back(input);
  const auto alive = shared_from_this();
  const Time now = world_.universe.now();
  Step step = service_.Handle(world_.record, input, now);
  if (step.record && world_.disk_full) {
    world_.Reach(Probe::kStoreFailed);
    step = service_.Handle(world_.record, StoreFailed{"the disk is full"}, now);
    sim::Expect(std::ranges::count(world_.Describe().concerns, "store_failed",
                                   &protocol::Concern::kind) == 1,
                "P7: nothing says that the disk is full");
    sim::Expect(!step.record, "the step after a failed store has a record");
  } else if (step.record) {
    if (!Survives(Probe::kCrashBeforeStoring)) return;
    world_.Store(std::move(*step.record));
  }
  world_.referee.OnHandled(input);
  // Steps that only poll are too many to be given the same chance.
  const bool eventful = step.record || step.commands.size() > 1;
  for (const Command& command : step.commands) {
    if ((eventful && !Survives(Probe::kCrashBetweenCommands)) || !Run(command)) return;
  }
  sim::Expect(!step.wake_at || *step.wake_at > now, "a step asks to be woken in the past");
  WakeAt(step.wake_at);
}

bool OperatorModel::Survives(Probe probe) {
  if (!world_.universe.Happens(world_.universe.faults.crash)) return true;
  world_.Reach(probe);
  world_.KillOperator(world_.universe.Between(Duration(1), Duration(3000)));
  return false;
}

bool OperatorModel::Run(const Command& command) {
  bool alive = true;
  const auto supervised = [&](const ClusterId& id) -> ClusterModel& {
    sim::Expect(supervised_.contains(id), "{} is spoken to, but its controller is not run", id);
    return *world_.Find(id);
  };
  std::visit(Overloaded{
                 [&](const RunController& run) {
                   sim::Expect(supervised_.insert(run.cluster).second, "{} is run twice",
                               run.cluster);
                   world_.referee.OnRunController(run.cluster);
                   if (world_.Make(run.cluster).controller() == Controller::kDead) {
                     OnControllerDeath(run.cluster);
                   }
                 },
                 [&](const SendTarget& send) {
                   supervised(send.cluster)
                       .Tell(send.target, world_.record.fleet.Find(send.cluster)->capacity);
                 },
                 [&](const AskStatus& ask) { Ask(supervised(ask.cluster).id); },
                 [&](const SendSplit& send) {
                   world_.gateway.Tell(send.split, [weak = weak_from_this()](auto report) {
                     const auto self = weak.lock();
                     if (!self) return;
                     const Time arrival = self->world_.universe.now() + self->world_.Latency();
                     self->last_report_ = std::max(self->last_report_, arrival);
                     self->Deliver(self->last_report_, std::move(report));
                   });
                 },
                 [&](const DeleteCluster& doom) { alive = Delete(doom.cluster); },
                 [&](const TearDown&) {
                   world_.TearDown();
                   alive = false;
                 },
                 [&](const protocol::Event& event) {
                   world_.universe.Trace("operator: {}", event.message);
                   world_.events.push_back(event);
                 },
             },
             command);
  return alive;
}

void OperatorModel::Ask(const ClusterId& cluster) {
  const auto answer = [weak = weak_from_this(), cluster,
                       open = std::make_shared<bool>(true)](protocol::StatusReply reply) {
    const auto self = weak.lock();
    if (!self || !std::exchange(*open, false)) return;
    self->Deliver(self->world_.universe.now() + self->world_.Latency(),
                  ControllerReplied{cluster, std::move(reply)});
  };
  world_.Find(cluster)->Ask(answer);
  world_.universe.After(kStatusPatience, [answer] { answer({}); });
}

bool OperatorModel::Delete(const ClusterId& cluster) {
  supervised_.erase(cluster);
  if (ClusterModel* model = world_.Find(cluster)) {
    world_.referee.OnDeletion(*model);
    model->being_deleted = true;
    model->SetController(Controller::kDead);
    if (!Survives(Probe::kCrashWhileDeleting)) return false;
    model->KillReplicas();
    // A deletion that fails says nothing.
    if (world_.disk_full) return true;
    world_.Erase(cluster);
  }
  Deliver(world_.universe.now(), ClusterDeleted{cluster});
  return true;
}

void OperatorModel::Freeze(Duration length) {
  if (std::exchange(frozen_, true)) return;
  world_.referee.OnFreeze();
  At(world_.universe.now() + length, [](OperatorModel& self) {
    self.frozen_ = false;
    const Time now = self.world_.universe.now();
    self.Deliver(now, Wake{});
    for (Input& input : std::exchange(self.backlog_, {})) self.Deliver(now, std::move(input));
  });
}

void OperatorModel::OnControllerDeath(const ClusterId& cluster) {
  At(world_.universe.now() + world_.Latency(), [cluster](OperatorModel& self) {
    if (!self.supervised_.contains(cluster)) return;
    ClusterModel& model = *self.world_.Find(cluster);
    if (model.controller() == Controller::kDead) model.SetController(Controller::kWorks);
  });
}

void OperatorModel::Deliver(Time time, Input input) {
  At(time, [input = std::move(input)](OperatorModel& self) { self.Handle(input); });
}

void OperatorModel::WakeAt(std::optional<Time> time) {
  wake_at_ = time;
  if (!time || !alarms_.insert(*time).second) return;
  At(*time, [time](OperatorModel& self) {
    self.alarms_.erase(*time);
    if (self.wake_at_ == time) self.Handle(Wake{});
  });
}

void OperatorModel::At(Time time, std::function<void(OperatorModel&)> action) {
  world_.universe.At(time, [weak = weak_from_this(), action = std::move(action)] {
    if (const auto self = weak.lock()) action(*self);
  });
}

}  // namespace muster::service::model
