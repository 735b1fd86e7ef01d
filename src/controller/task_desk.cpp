#include "controller/task_desk.h"

#include <algorithm>
#include <iterator>

#include "base/overloaded.h"

namespace muster::controller {
namespace {

template <typename Entry>
std::vector<Entry> TakeOwn(std::vector<Entry>& entries) {
  const auto own = [](const Entry& entry) { return tasks::IsTaskEpoch(entry.epoch); };
  std::vector<Entry> taken;
  std::ranges::copy_if(entries, std::back_inserter(taken), own);
  std::erase_if(entries, own);
  return taken;
}

// A driver may name a node before the operator's word of that node has come.
bool MayNameNode(const tasks::Input& input) {
  const auto* said = std::get_if<tasks::DriverSaid>(&input);
  return said != nullptr && (std::holds_alternative<protocol::AskLease>(said->message) ||
                             std::holds_alternative<protocol::StartActor>(said->message));
}

bool IsLoss(const tasks::Input& input) {
  const auto* event = std::get_if<protocol::EngineEvent>(&input);
  return event != nullptr && std::holds_alternative<protocol::ReservationLost>(*event);
}

}  // namespace

TaskDesk::TaskDesk(net::Loop& loop, Site& site, const ClusterId& cluster, Term term,
                   engine::Engine& engine, std::vector<tasks::Record> records,
                   protocol::Inventory& inventory, Handlers handlers)
    : loop_(loop),
      engine_(engine),
      handlers_(std::move(handlers)),
      broker_(cluster, term),
      port_(site.OpenDriverPort([this](const tasks::Input& input) { Handle(input); })),
      flush_(loop),
      wake_(loop) {
  const protocol::Inventory own{TakeOwn(inventory.held), TakeOwn(inventory.lost), inventory.drains};
  Enqueue(broker_.Recover(std::move(records), own, SeeNodes(), loop_.Now()));
  for (const auto& [id, driver] : broker_.state().drivers) {
    if (driver.record.process) port_->Watch(id, *driver.record.process);
  }
}

void TaskDesk::Handle(const tasks::Input& input) {
  if (!nodes_fresh_ && (MayNameNode(input) || IsLoss(input))) RefreshNodes();
  if (!halted_) Enqueue(broker_.Handle(input, loop_.Now()));
}

void TaskDesk::RefreshNodes() {
  nodes_fresh_ = true;
  if (!halted_) Enqueue(broker_.Handle(SeeNodes(), loop_.Now()));
}

void TaskDesk::Halt() {
  halted_ = true;
  flush_.Cancel();
}

tasks::NodesSeen TaskDesk::SeeNodes() {
  tasks::NodesSeen seen;
  for (protocol::NodeUse& use : engine_.Nodes()) seen.nodes.push_back(std::move(use.node));
  return seen;
}

void TaskDesk::Enqueue(tasks::Step step) {
  if (step.wake_at) {
    wake_.After(*step.wake_at - loop_.Now(), [this] { Handle(tasks::Wake{}); });
  } else {
    wake_.Cancel();
  }
  outbox_.Add(std::move(step));
  if (!flush_.pending()) flush_.After(Duration::zero(), [this] { Flush(); });
}

void TaskDesk::Flush() {
  nodes_fresh_ = false;
  try {
    outbox_.Flush(handlers_.commit, [this](tasks::Command command) { Run(std::move(command)); });
  } catch (const Error& error) {
    handlers_.on_broken(error.what());
  }
}

void TaskDesk::Run(tasks::Command command) {
  std::visit(Overloaded{
                 [&](tasks::Reserve& reserve) { engine_.Reserve(std::move(reserve.request)); },
                 [&](tasks::SendOrders& to) { engine_.Send(to.epoch, 0, to.orders); },
                 [&](tasks::Release& release) { engine_.Release(release.epoch); },
                 [&](tasks::Park& park) { engine_.Park(park.epoch, park.pool); },
                 [&](tasks::LendCpu& lend) { engine_.LendCpu(lend.epoch, lend.lent); },
                 [&](tasks::Tell& tell) { port_->Send(tell.driver, std::move(tell.message)); },
                 [&](tasks::TellNodes& tell) {
                   protocol::Answer answer{.id = tell.id};
                   for (const auto& use : engine_.Nodes()) {
                     answer.nodes.push_back(tasks::ListingOf(use));
                   }
                   port_->Send(tell.driver, std::move(answer));
                 },
             },
             command);
}

}  // namespace muster::controller
