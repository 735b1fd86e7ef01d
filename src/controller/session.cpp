#include "controller/session.h"

#include <fmt/core.h>

#include "base/overloaded.h"
#include "core/status.h"
#include "tasks/activity.h"

namespace muster::controller {
namespace {

// The longest that a status waits for adopted runners to report. Decisions do not wait at all.
constexpr Duration kRollCall = std::chrono::seconds(2);

struct Records {
  std::vector<core::Record> serving;
  std::vector<tasks::Record> tasks;
};

Records DecodeRecords(const store::Claimed& claimed) {
  Records records;
  for (const auto& [key, text] : claimed.records) {
    try {
      if (key.starts_with(tasks::kKeyPrefix)) {
        records.tasks.push_back(tasks::DecodeRecord(text));
      } else {
        records.serving.push_back(core::DecodeRecord(text));
      }
    } catch (const Error& error) {
      throw UnreadableRecord(
          fmt::format("the stored record '{}' cannot be read: {}", key, error.what()));
    }
  }
  return records;
}

template <typename Record>
std::vector<store::Write> Encoded(const std::vector<core::WriteOf<Record>>& writes) {
  std::vector<store::Write> encoded;
  encoded.reserve(writes.size());
  for (const auto& [key, record] : writes) {
    encoded.push_back({.key = key});
    if (record) encoded.back().value = EncodeRecord(*record);
  }
  return encoded;
}

}  // namespace

Session::Session(net::Loop& loop, Site& site, ClusterId cluster, Handlers handlers)
    : loop_(loop),
      cluster_(std::move(cluster)),
      handlers_(std::move(handlers)),
      store_(site.OpenStore()),
      gateways_(loop, [this](const core::Input& input) { Handle(input); }),
      flush_(loop),
      wake_(loop),
      roll_call_(loop) {
  const store::Claimed claimed = store_->Claim(cluster_);
  Records records = DecodeRecords(claimed);
  engine_ = site.OpenEngine(
      claimed.term,
      {.on_event = [this](protocol::EngineEvent event) { HandleEngineEvent(std::move(event)); },
       .on_broken = [this](std::string cause) { Break(std::move(cause)); }});
  protocol::Inventory inventory = engine_->Recover();
  following_gateways_ = site.FollowGateways(gateways_);
  tasks_.emplace(
      loop, site, cluster_, claimed.term, *engine_, std::move(records.tasks), inventory,
      TaskDesk::Handlers{
          .commit = [this, term = claimed.term](
                        const auto& writes) { store_->Commit(cluster_, term, Encoded(writes)); },
          .on_broken = [this](std::string cause) { Break(std::move(cause)); }});
  Recover(claimed.term, std::move(records.serving), inventory);
}

void Session::Recover(Term term, std::vector<core::Record> records,
                      const protocol::Inventory& inventory) {
  core_.emplace(cluster_, term, gateways_.Counted());
  Enqueue(core_->Recover(std::move(records), inventory, loop_.Now()));

  for (const auto& held : inventory.held) unheard_.insert(held.epoch);
  roll_call_.After(kRollCall, [this] {
    unheard_.clear();
    if (Settled()) handlers_.on_settled();
  });
}

void Session::HandleEngineEvent(protocol::EngineEvent event) {
  const auto epoch =
      std::visit(Overloaded{[](const protocol::NodesDraining&) { return std::optional<Epoch>(); },
                            [](const auto& about) { return std::optional(about.epoch); }},
                 event);
  if (epoch && tasks::IsTaskEpoch(*epoch)) return tasks_->Handle(std::move(event));
  if (epoch) {
    unheard_.erase(*epoch);
  } else {
    tasks_->Handle(event);
  }
  Handle(std::move(event));
}

void Session::RefreshNodes() {
  engine_->RefreshNodes();
  tasks_->RefreshNodes();
}

void Session::Handle(const core::Input& input) {
  if (const auto* target = std::get_if<protocol::Target>(&input)) {
    tasks_->Handle(tasks::Suspension{target->suspended});
  }
  if (!broken_) Enqueue(core_->Handle(input, loop_.Now()));
}

protocol::ClusterStatus Session::Status() const {
  protocol::ClusterStatus status = core::StatusOf(core_->state(), loop_.Now());
  tasks::AddToStatus(tasks_->state(), status);
  return status;
}

void Session::Enqueue(core::Step step) {
  if (step.wake_at) {
    wake_.After(*step.wake_at - loop_.Now(), [this] { Handle(core::Wake{}); });
  } else {
    wake_.Cancel();
  }
  outbox_.Add(std::move(step));
  if (!flush_.pending()) flush_.After(Duration::zero(), [this] { Flush(); });
}

void Session::Flush() {
  try {
    outbox_.Flush(
        [this](const auto& writes) { store_->Commit(cluster_, state().term, Encoded(writes)); },
        [this](core::Command command) { Run(std::move(command)); });
  } catch (const Error& error) {
    return Break(error.what());
  }
  if (Settled()) handlers_.on_settled();
}

void Session::Run(core::Command command) {
  std::visit(Overloaded{
                 [&](core::Reserve& reserve) { engine_->Reserve(std::move(reserve.request)); },
                 [&](core::SendOrders& to) { engine_->Send(to.epoch, to.member, to.orders); },
                 [&](core::Release& release) {
                   if (release.exclusive) engine_->DemandProof(release.epoch);
                   engine_->Release(release.epoch);
                 },
                 [&](core::SendRoutes& routes) { gateways_.Send(std::move(routes)); },
                 [&](protocol::Event& event) { handlers_.on_event(event); },
             },
             command);
}

void Session::Break(std::string cause) {
  if (std::exchange(broken_, true)) return;
  flush_.Cancel();
  if (tasks_) tasks_->Halt();
  handlers_.on_broken(std::move(cause));
}

}  // namespace muster::controller
