#include "plan/model_runners.h"

namespace muster::plan {
namespace {

using protocol::Phase;

constexpr Duration kTimeToStart{1000};
constexpr Duration kTimeToObey{10};

}  // namespace

void ModelRunners::AddIdle(Epoch epoch, int member) {
  Report({epoch, member}, runners_[{epoch, member}]);
}

void ModelRunners::AddReady(Epoch epoch, int member, protocol::Settings settings) {
  Report({epoch, member}, runners_[{epoch, member}] = {Phase::kReady, std::move(settings)});
}

void ModelRunners::Send(Epoch epoch, int member, const protocol::Orders& orders) {
  const auto found = runners_.find({epoch, member});
  if (found == runners_.end() || found->second.phase >= Phase::kStopping) return;
  auto& [id, runner] = *found;
  if (orders.stop_within) {
    runner.phase = Phase::kStopping;
    return Enter(id, Phase::kExited, kTimeToObey);
  }
  const bool is_news = std::exchange(runner.settings, orders.settings) != orders.settings;
  if (runner.phase == Phase::kIdle) {
    runner.phase = Phase::kStarting;
    const bool imports = orders.job == protocol::Job::kImport;
    if (imports) runner.description = handlers_.describe(orders.identity.app);
    Enter(id, imports ? Phase::kExited : Phase::kReady, kTimeToStart);
  } else if (runner.phase == Phase::kReady && is_news && !std::exchange(runner.configuring, true)) {
    Enter(id, Phase::kReady, kTimeToObey);
  }
}

void ModelRunners::Remove(Epoch epoch) {
  runners_.erase(runners_.lower_bound({epoch, 0}), runners_.lower_bound({epoch + 1, 0}));
}

// Unless it has got further by then.
void ModelRunners::Enter(Id id, Phase phase, Duration delay) {
  agenda_.After(delay, [this, id, phase] {
    const auto found = runners_.find(id);
    if (found == runners_.end() || found->second.phase > phase) return;
    found->second.phase = phase;
    found->second.configuring = false;
    Report(id, found->second);
  });
}

void ModelRunners::Report(Id id, const Runner& runner) const {
  protocol::Report report{.phase = runner.phase};
  report.description = runner.description;
  if (runner.phase == Phase::kReady) {
    report.was_ready = true;
    report.applied = runner.settings;
  }
  handlers_.on_report({.epoch = id.first, .member = id.second, .report = std::move(report)});
}

}  // namespace muster::plan
