#include "runner/lifecycle.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/overloaded.h"
#include "runner/failure_text.h"
#include "spec/environment.h"

namespace muster::runner {
namespace {

using protocol::Mishap;
using protocol::Phase;
using protocol::Settings;

constexpr int kFailedChecksInARow = 3;

// For a host that has given its last answer, and may be kept alive by the user's threads.
constexpr Duration kTimeToExit = std::chrono::seconds(1);

bool SameToHost(const Settings& a, const Settings& b) {
  return a.standing == b.standing && a.tuning.user_config == b.tuning.user_config &&
         a.tuning.max_ongoing_requests == b.tuning.max_ongoing_requests &&
         a.tuning.logging_config == b.tuning.logging_config;
}

std::string_view FailedStart(protocol::Job job) {
  if (job == protocol::Job::kImport) return "The import failed:";
  if (job == protocol::Job::kDecide) return "It failed to start:";
  return job == protocol::Job::kWork ? "The worker failed to start:"
                                     : "The replica failed to start:";
}

std::string StartupTimeout(const Settings& settings) {
  return fmt::format("startup_timeout_s ({} s)", ToSeconds(settings.tuning.startup_timeout));
}

bool DiedForMemory(const event::Ended& ended) {
  return ended.oom_kill == OomKill::kOurs || (ended.by_sigkill && ended.oom_kill != OomKill::kNone);
}

// `when` is empty, or such as " during the import".
std::string DescribeEnd(const event::Ended& ended, std::string_view when) {
  std::string end = fmt::format("The process {}{}", ended.how, when);
  if (ended.oom_kill == OomKill::kNone) return end;
  if (ended.oom_kill == OomKill::kOurs) {
    return ended.by_sigkill
               ? fmt::format("The process ran out of memory{}, and the kernel killed it", when)
               : end + ", after the kernel had killed a child of it that ran out of memory";
  }
  return fmt::format(
      "{}{}: the kernel had just killed a process {} for want of memory", end,
      ended.by_sigkill ? ", most likely out of memory" : ", perhaps for a lost child",
      ended.oom_kill == OomKill::kInCgroup ? "of its cgroup" : "on its machine");
}

}  // namespace

void Lifecycle::Obey(const protocol::Orders& orders, Time now) {
  if (!fence_.Admit(orders.term)) return;
  if (orders.stop_within) return Stop(*orders.stop_within, now);

  wanted_ = orders.settings;
  if (report_.phase == Phase::kReady && orders.question.serial > asked_) {
    asked_ = orders.question.serial;
    actions_.emplace_back(action::Ask{orders.question});
  }
  if (report_.phase != Phase::kIdle) return;
  report_.phase = Phase::kStarting;
  job_ = orders.job;
  is_command_ = !orders.launch.command.empty();
  report_.launched_at = now;
  const spec::PythonSetup& setup = orders.launch.code.setup;
  if (setup.packages) installing_for_ = spec::TimeForSetup(setup);
  launched_with_ = orders.settings;
  actions_.emplace_back(action::Launch{orders});
}

void Lifecycle::Observe(const Event& event, Time now) {
  if (report_.phase == Phase::kExited) return;
  std::visit(Overloaded{
                 [&](const event::Installing& installing) {
                   if (installing_for_) report_.unready = installing.progress;
                 },
                 [&](const event::Installed&) { OnInstalled(now); },
                 [&](const event::Starting& starting) {
                   if (report_.phase != Phase::kStarting || finishing_) return;
                   report_.unready = FirstLineOf(starting.progress);
                   report_.stack = FailureText("It is at:", starting.stack);
                 },
                 [&](const event::Ready&) { OnReady(now); },
                 [&](const event::Configured&) { OnConfigured(std::nullopt); },
                 [&](const event::Failed& failed) { OnFailed(failed.error, now); },
                 [&](const event::Health& health) { OnHealth(health.error); },
                 [&](const event::Answered& answered) { report_.answer = answered.answer; },
                 [&](const event::Ended& ended) { OnEnded(ended); },
                 [&](const event::Described& described) {
                   if (finishing_ || job_ != protocol::Job::kImport) return;
                   description_ = described.description;
                   finishing_ = true;
                   KillBy(now + kTimeToExit);
                 },
                 [&](const event::LaunchFailed& failed) {
                   report_.phase = Phase::kExited;
                   NoteFailure(Mishap::kNotLaunched, "The process could not start:", failed.error);
                 },
             },
             event);
}

std::vector<Action> Lifecycle::Advance(Time now) {
  if (report_.phase == Phase::kStarting && !finishing_) AdvanceStart(now);
  if (Serving()) AdvanceSettings(now);
  if (Serving()) AdvanceHealth(now);
  report_.applying = Configuring() ? std::optional(configuring_->settings) : std::nullopt;
  if (kill_at_ && now >= *kill_at_) {
    kill_at_.reset();
    actions_.emplace_back(action::KillTree{});
  }
  return std::exchange(actions_, {});
}

std::optional<Time> Lifecycle::Deadline() const {
  if (report_.phase == Phase::kStarting && !finishing_) return StartDeadline();
  if (!Serving()) return kill_at_;
  if (!Configuring()) return NextCheck();
  return ChecksPause() ? *configuring_->deadline : std::min(*configuring_->deadline, NextCheck());
}

// A worker has no settings and no health checks: a task may keep its interpreter busy for hours.
bool Lifecycle::Serving() const {
  return report_.phase == Phase::kReady && job_ == protocol::Job::kServe;
}

bool Lifecycle::Configuring() const { return configuring_ && configuring_->deadline; }

// A new user_config may mean loading a model, and the replica is out of the routes meanwhile. One
// that only learns new ranks keeps taking requests, so it must keep answering.
bool Lifecycle::ChecksPause() const {
  return Configuring() && (half_changed_ || configuring_->settings.tuning.user_config !=
                                                report_.applied->tuning.user_config);
}

void Lifecycle::OnInstalled(Time now) {
  if (!installing_for_ || finishing_) return;
  installing_for_.reset();
  report_.launched_at = now;
  report_.unready.clear();
}

void Lifecycle::OnReady(Time now) {
  if (report_.phase != Phase::kStarting || finishing_ || job_ == protocol::Job::kImport) return;
  report_.phase = Phase::kReady;
  report_.was_ready = true;
  report_.unready.clear();
  report_.stack.clear();
  report_.applied = launched_with_;
  last_check_at_ = now;
}

void Lifecycle::OnConfigured(const std::optional<std::string>& error) {
  const auto answered = std::exchange(configuring_, std::nullopt);
  if (report_.phase != Phase::kReady || !answered || !answered->deadline) return;
  if (error) return Reject(answered->settings, *error);
  report_.applied = answered->settings;
  half_changed_ = false;
}

void Lifecycle::OnFailed(const std::string& error, Time now) {
  if (report_.was_ready) return OnConfigured(error);
  if (report_.phase != Phase::kStarting || finishing_) return;
  traceback_ = error;
  finishing_ = true;
  KillBy(now + kTimeToExit);
}

void Lifecycle::OnHealth(const std::string& error) {
  if (report_.phase == Phase::kStarting) report_.unready = error;
  if (report_.phase != Phase::kReady) return;
  check_unanswered_ = false;
  const bool uncounted = std::exchange(check_running_, false);
  if (error.empty()) {
    report_.failed_checks = 0;
    report_.check_failure.clear();
  } else if (uncounted) {
    CountFailedCheck(error);
  }
}

void Lifecycle::OnEnded(const event::Ended& ended) {
  const Phase phase = std::exchange(report_.phase, Phase::kExited);
  const bool importing = job_ == protocol::Job::kImport;
  kill_at_.reset();
  report_.description = description_;
  if (phase == Phase::kStopping || !description_.empty()) return;

  if (!timed_out_ && !traceback_.empty()) {
    return installing_for_ ? NoteFailure(Mishap::kSetupFailed,
                                         "The environment could not be built:", traceback_)
                           : NoteFailure(Mishap::kRaised, FailedStart(job_), traceback_);
  }
  std::string summary;
  Mishap mishap = DiedForMemory(ended) ? Mishap::kOutOfMemory : Mishap::kExited;
  if (timed_out_ && installing_for_) {
    mishap = Mishap::kSetupFailed;
    summary = fmt::format(
        "The environment was not built within runtime_env.config.setup_timeout_seconds ({} s)",
        ToSeconds(*installing_for_));
  } else if (timed_out_) {
    mishap = Mishap::kTimedOut;
    summary = fmt::format("The {} within {}, and was killed",
                          importing ? "import did not finish" : "process was not ready",
                          StartupTimeout(wanted_));
    if (!report_.unready.empty()) summary += ": " + report_.unready;
  } else if (installing_for_) {
    summary = DescribeEnd(ended, " while its environment was being built");
  } else if (!report_.was_ready) {
    summary = DescribeEnd(ended, importing ? " during the import" : " before it was ready");
  } else {
    summary = DescribeEnd(ended, "");
  }
  report_.mishap = mishap;
  report_.gist = FirstLineOf(summary + ".");
  report_.failure = FailureWithLastOutput(summary + ".", ended.last_output);
}

void Lifecycle::NoteFailure(Mishap mishap, std::string_view summary, std::string_view error) {
  report_.mishap = mishap;
  report_.failure = FailureText(summary, error);
  report_.gist = summary;
  if (!error.empty()) report_.gist += " " + ErrorIn(error);
}

void Lifecycle::Stop(Duration within, Time now) {
  if (report_.phase == Phase::kIdle) report_.phase = Phase::kExited;
  if (report_.phase >= Phase::kStopping) return;
  report_.phase = Phase::kStopping;
  actions_.emplace_back(action::Terminate{});
  KillBy(now + within);
}

void Lifecycle::KillBy(Time deadline) {
  kill_at_ = std::min(kill_at_.value_or(deadline), deadline);
}

void Lifecycle::AdvanceStart(Time now) {
  if (now < StartDeadline()) return;
  finishing_ = timed_out_ = true;
  KillBy(now);
}

void Lifecycle::AdvanceSettings(Time now) {
  if (Configuring()) {
    if (now < *configuring_->deadline) return;
    configuring_->deadline.reset();
    Reject(configuring_->settings,
           "It did not return within " + StartupTimeout(configuring_->settings) + ".");
  }
  if (report_.rejected == wanted_) return;
  report_.rejected.reset();
  NoteFailure(Mishap::kNone, "", "");
  if (report_.applied == wanted_ && !half_changed_) return;

  if (configuring_) {
    report_.phase = Phase::kUnhealthy;
    NoteFailure(Mishap::kRejected,
                "It cannot take new settings: reconfigure has been running for longer than " +
                    StartupTimeout(configuring_->settings) + ".",
                "");
  } else if (is_command_ || (!half_changed_ && SameToHost(*report_.applied, wanted_))) {
    report_.applied = wanted_;
  } else if (!check_unanswered_) {  // Or a wedged host would escape the checks that catch it.
    configuring_ = {wanted_, now + wanted_.tuning.startup_timeout};
    actions_.emplace_back(action::Configure{wanted_, half_changed_});
  }
}

void Lifecycle::AdvanceHealth(Time now) {
  if (ChecksPause()) return;
  if (check_running_ && now >= NextCheck()) {
    check_running_ = false;
    CountFailedCheck(fmt::format("No answer came within health_check_timeout_s ({} s).",
                                 ToSeconds(report_.applied->tuning.health_check_timeout)));
  }
  if (report_.phase != Phase::kReady || check_running_ || now < NextCheck()) return;

  // A host that still owes an answer is timed again without being asked again.
  if (is_command_ || !check_unanswered_) actions_.emplace_back(action::CheckHealth{});
  check_running_ = check_unanswered_ = true;
  last_check_at_ = now;
}

void Lifecycle::Reject(const Settings& settings, std::string_view error) {
  half_changed_ = true;
  report_.rejected = settings;
  NoteFailure(Mishap::kRejected, "reconfigure failed:", error);
}

void Lifecycle::CountFailedCheck(std::string_view error) {
  report_.check_failure = ErrorIn(error);
  ++report_.failed_checks_ever;
  if (++report_.failed_checks < kFailedChecksInARow) return;
  report_.phase = Phase::kUnhealthy;
  NoteFailure(Mishap::kUnhealthy, "Three health checks in a row failed. The last:", error);
}

Time Lifecycle::StartDeadline() const {
  return report_.launched_at + installing_for_.value_or(wanted_.tuning.startup_timeout);
}

// When the running check times out, or else when the next one begins.
Time Lifecycle::NextCheck() const {
  const spec::Tuning& tuning = report_.applied->tuning;
  return last_check_at_ +
         (check_running_ ? tuning.health_check_timeout : tuning.health_check_period);
}

}  // namespace muster::runner
