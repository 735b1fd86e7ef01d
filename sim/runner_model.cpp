#include "sim/runner_model.h"

#include <utility>

#include "sim/app_model.h"
#include "sim/world.h"

namespace muster::sim {

using protocol::Phase;

RunnerModel::RunnerModel(Universe& universe, Referee& referee, Epoch epoch, int member,
                         std::function<void()> on_change)
    : universe_(universe),
      referee_(referee),
      epoch_(epoch),
      member_(member),
      on_change_(std::move(on_change)) {}

bool RunnerModel::ProcessRuns() const {
  return report_.phase != Phase::kIdle && report_.phase != Phase::kExited;
}

void RunnerModel::Receive(const protocol::Orders& orders) {
  if (dead_) return;
  if (!fence_.Admit(orders.term)) return universe_.Reach(Probe::kStaleOrdersRefused);
  referee_.OnOrders(epoch_, member_, orders);
  if (orders.stop_within) return Stop(*orders.stop_within);
  if (report_.phase == Phase::kIdle) {
    referee_.OnLaunch(epoch_, orders);
    orders_ = orders;
    return Launch();
  }
  if (!orders_) return;
  if (orders.settings.standing != orders_->settings.standing) {
    universe_.Reach(Probe::kStandingChanged);
  }
  orders_->settings = orders.settings;
  Configure();
}

void RunnerModel::Later(Duration delay, std::function<void()> action) {
  universe_.After(delay,
                  [self = shared_from_this(), phase = report_.phase, action = std::move(action)] {
                    if (!self->dead_ && self->report_.phase == phase) action();
                  });
}

void RunnerModel::Launch() {
  report_.pid = static_cast<int>(epoch_);
  report_.launched_at = universe_.now();
  Enter(Phase::kStarting);
  const Duration load =
      universe_.Between(100ms, universe_.Happens(universe_.faults.slow_start) ? 80s : 2s);
  if (orders_->job == protocol::Job::kImport) return Later(load, [this] { FinishImport(); });
  if (FlawOf(orders_->launch.code) != Flaw::kStartHangs) {
    Later(load, [this, settings = orders_->settings] { CallCallees(settings); });
    if (!CallsAtStart(orders_->launch.code)) return;
  }
  Later(orders_->settings.tuning.startup_timeout, [this] {
    universe_.Reach(Probe::kStartTimedOut);
    Fail(Phase::kExited, "startup_timeout_s passed");
  });
}

void RunnerModel::FinishImport() {
  if (FlawOf(orders_->launch.code) == Flaw::kImportFails)
    return Fail(Phase::kExited, "ImportError");
  report_.description = DescriptionOf(PipelineOf(orders_->launch.code));
  Enter(Phase::kExited);
}

void RunnerModel::CallCallees(const protocol::Settings& settings) {
  if (!CallsAtStart(orders_->launch.code)) return FinishStart(settings);
  for (const std::string& callee : orders_->launch.callees) {
    const auto answer = referee_.world().gateways.front().Call({orders_->identity.app, callee});
    if (answer == GatewayModel::Answer::kRefused) return Fail(Phase::kExited, "its call failed");
    if (answer == GatewayModel::Answer::kServed) continue;
    universe_.Reach(Probe::kConstructorWaited);
    return Later(500ms, [this, settings] { CallCallees(settings); });
  }
  FinishStart(settings);
}

void RunnerModel::FinishStart(const protocol::Settings& settings) {
  const Flaw flaw = FlawOf(orders_->launch.code);
  const bool bad_callee = flaw == Flaw::kCalleeFails && orders_->launch.callees.empty();
  if (flaw == Flaw::kStartFails || bad_callee ||
      (flaw == Flaw::kRankOneFails && orders_->identity.rank == 1) ||
      HasConfig(settings.tuning, kBadConfig) || universe_.Happens(universe_.faults.failed_start)) {
    return Fail(Phase::kExited, "the constructor raised");
  }
  report_.was_ready = true;
  report_.applied = settings;
  Enter(Phase::kReady);
  if (flaw == Flaw::kCrashesSoon) Later(universe_.Between(0ms, 3s), [this] { CrashProcess(); });
  Configure();
}

void RunnerModel::Configure() {
  if (report_.phase != Phase::kReady || report_.applying) return;
  const protocol::Settings& settings = orders_->settings;
  if (settings == (report_.rejected ? report_.rejected : report_.applied)) return;
  report_.rejected.reset();
  report_.applying = settings;
  on_change_();
  const bool slow =
      HasConfig(settings.tuning, kSlowConfig) && !HasConfig(report_.applied->tuning, kSlowConfig);
  Later(slow ? 60s : universe_.Between(1ms, 500ms), [this] { FinishConfigure(); });
}

void RunnerModel::FinishConfigure() {
  const protocol::Settings settings = *std::exchange(report_.applying, std::nullopt);
  const bool refuses_move = FlawOf(orders_->launch.code) == Flaw::kRefusesNewRanks &&
                            settings.standing != report_.applied->standing;
  if (refuses_move || HasConfig(settings.tuning, kBadConfig)) {
    universe_.Reach(Probe::kReconfigureRefused);
    report_.rejected = settings;
    Fail(Phase::kReady, "reconfigure raised");
  } else {
    report_.applied = settings;
    on_change_();
  }
  Configure();
}

void RunnerModel::Stop(Duration within) {
  if (report_.phase >= Phase::kStopping) return;
  if (report_.phase == Phase::kIdle) return Enter(Phase::kExited);
  referee_.OnSignal(epoch_);
  const bool deaf =
      report_.phase == Phase::kUnhealthy || universe_.Happens(universe_.faults.deaf_process);
  Enter(Phase::kStopping);
  Later(deaf ? within : universe_.Between(1ms, 200ms), [this] { Enter(Phase::kExited); });
}

void RunnerModel::CrashProcess() {
  if (!dead_ && ProcessRuns()) Fail(Phase::kExited, "was killed by SIGKILL");
}

void RunnerModel::WedgeProcess() {
  if (!dead_ && report_.phase == Phase::kReady) Fail(Phase::kUnhealthy, "health checks timed out");
}

void RunnerModel::Reap() {
  dead_ = true;
  report_.phase = Phase::kExited;
}

void RunnerModel::Fail(Phase phase, std::string why) {
  universe_.Trace("runner {}.{} fails: {}", epoch_, member_, why);
  referee_.OnFailure(epoch_, report_.was_ready);
  report_.mishap =
      phase == Phase::kUnhealthy ? protocol::Mishap::kUnhealthy : protocol::Mishap::kExited;
  report_.failure = report_.gist = std::move(why);
  Enter(phase);
}

void RunnerModel::Enter(Phase phase) {
  report_.phase = phase;
  on_change_();
}

}  // namespace muster::sim
