#include "runner/runner.h"

#include <fcntl.h>

#include <limits>
#include <utility>

#include "base/error.h"
#include "base/overloaded.h"
#include "runner/environment.h"
#include "runner/failure_text.h"
#include "runner/python_setup.h"
#include "runner/shared_code.h"

namespace muster::runner {
namespace {

// With the size of a piece, this bounds what a worker can send its driver to about 6 MB a second.
constexpr Duration kFeedPause{10};

Program ProgramFor(const protocol::RunnerBootstrap& bootstrap, const protocol::Layout& layout,
                   const protocol::Orders& orders) {
  const spec::Code& code = orders.launch.code;
  Program program{.environment = BuildEnvironment(CurrentEnvironment(), bootstrap, orders),
                  .folder = code.app_dir};
  if (!code.working_dir.empty()) program.folder = layout.Code() / code.working_dir;
  program.environment["PWD"] = program.folder;
  if (orders.job == protocol::Job::kServe) {
    program.environment["MUSTER_CODE"] = CodeForWorkers(orders.launch);
  }

  if (orders.launch.command.empty()) program.arguments = {code.python, "-m", "muster._host"};
  for (const std::string& argument : orders.launch.command) {
    program.arguments.push_back(ExpandArgument(argument, program.environment));
  }
  SetUpPython(orders.launch, layout, program);
  return program;
}

protocol::LogExit ExitOf(const protocol::Report& report, Time now) {
  protocol::LogExit exit{.time = now,
                         .reason = report.gist,
                         .failed = !report.failure.empty(),
                         .out_of_memory = report.mishap == protocol::Mishap::kOutOfMemory};
  if (exit.reason.empty()) exit.reason = WithoutLastOutput(report.failure);
  if (!exit.failed) exit.reason = report.description.empty() ? "It was stopped." : "It finished.";
  return exit;
}

}  // namespace

Runner::Runner(net::Loop& loop, protocol::RunnerBootstrap bootstrap, Hooks hooks)
    : loop_(loop),
      bootstrap_(std::move(bootstrap)),
      hooks_(std::move(hooks)),
      layout_(bootstrap_.state_dir),
      tree_(loop, [this](const std::string& how) { OnTreeGone(how); }),
      deadline_(loop),
      feed_pause_(loop) {}

void Runner::Obey(const protocol::Orders& orders) {
  lifecycle_.Obey(orders, loop_.Now());
  Advance();
}

void Runner::Stop(Duration within, std::string reason) {
  if (published_.phase < protocol::Phase::kStopping) stop_reason_ = std::move(reason);
  Obey({.term = std::numeric_limits<Term>::max(), .stop_within = within});
}

void Runner::Kill(std::string reason) {
  tree_.Kill();
  Stop(Duration::zero(), std::move(reason));
}

void Runner::Observe(const Event& event) {
  lifecycle_.Observe(event, loop_.Now());
  Advance();
}

void Runner::Advance() {
  // A kill that the engine asked for is not a failure to report.
  if (quitting_) return;
  for (const Action& action : lifecycle_.Advance(loop_.Now())) Perform(action);
  Publish();
  if (const auto deadline = lifecycle_.Deadline()) {
    deadline_.After(*deadline - loop_.Now(), [this] { Advance(); });
  } else {
    deadline_.Cancel();
  }
}

void Runner::Perform(const Action& action) {
  std::visit(Overloaded{
                 [&](const action::Launch& launch) {
                   try {
                     OpenOutput(launch.orders);
                     Launch(hooks_.prepare(launch.orders));
                   } catch (const Error& error) {
                     lifecycle_.Observe(event::LaunchFailed{error.what()}, loop_.Now());
                   }
                 },
                 [&](const action::Configure& configure) { workload_->Configure(configure); },
                 [&](const action::CheckHealth&) { workload_->CheckHealth(); },
                 [&](const action::Ask& ask) { workload_->Ask(ask.question); },
                 [&](const action::Terminate&) { tree_.Terminate(); },
                 [&](const action::KillTree&) { tree_.Kill(); },
             },
             action);
}

void Runner::OpenOutput(const protocol::Orders& orders) {
  Output::Listener listener;
  if (orders.job == protocol::Job::kWork) listener = [this](auto bytes) { OnPrinted(bytes); };
  output_.emplace(loop_, layout_.ReplicaLogs(),
                  protocol::LogLabel{orders.job, orders.identity, orders.launch.deployment,
                                     bootstrap_.cluster, loop_.Now(), bootstrap_.node},
                  std::move(listener), hooks_.echo);
}

void Runner::Launch(const protocol::Orders& orders) {
  const Fd output = output_->TakeWriteEnd();
  Program program = ProgramFor(bootstrap_, layout_, orders);
  program.output = output.get();
  WatchMemory();
  const auto observer = [this](const Event& event) { Observe(event); };

  const bool is_command = !orders.launch.command.empty();
  const auto watch_command = [this, orders, observer] {
    const bool follower = orders.identity.gang && !orders.identity.gang->takes_requests;
    return follower ? TrustCommand(loop_, observer)
                    : ProbeCommand(loop_, {bootstrap_.host, bootstrap_.port}, orders, observer);
  };
  if (is_command && !orders.launch.code.setup.packages) {
    tree_.Start(program);
    workload_ = watch_command();
    return;
  }
  auto [ours, theirs] = net::SocketPair();
  ::fcntl(theirs.get(), F_SETFL, 0);
  program.control = theirs.get();
  tree_.Start(program);
  workload_ = is_command ? AwaitInstaller(loop_, std::move(ours), observer, watch_command)
                         : TalkToPythonHost(loop_, std::move(ours), layout_, orders, observer);
}

void Runner::WatchMemory() {
  oom_watch_.Sample();
  next_sample_.After(OomWatch::kPeriod, [this] { WatchMemory(); });
}

void Runner::OnPrinted(std::string_view bytes) {
  feed_.Add(bytes);
  if (!feed_pause_.pending()) feed_pause_.After(kFeedPause, [this] { Advance(); });
}

void Runner::Publish() {
  protocol::Report report = lifecycle_.report();
  if (!stop_reason_.empty()) report.failure = report.gist = stop_reason_;
  report.pid = tree_.pid();
  report.printed =
      feed_.Take(report.phase == protocol::Phase::kExited).value_or(published_.printed);
  if (report == published_) return;
  if (!report.failure.empty() && report.failure != published_.failure && output_) {
    output_->Note(WithoutLastOutput(report.failure));
  }
  if (report.phase == protocol::Phase::kExited && output_) {
    output_->NoteExit(ExitOf(report, loop_.Now()));
  }
  published_ = std::move(report);
  hooks_.on_report(published_);
}

void Runner::OnTreeGone(const std::string& how) {
  next_sample_.Cancel();
  event::Ended ended{how, output_->Finish(), tree_.EndedBySigkill(), oom_watch_.Recent()};
  if (quitting_) return loop_.Stop();
  workload_->Finish([this, ended = std::move(ended)] { Observe(ended); });
}

void Runner::Quit() {
  quitting_ = true;
  tree_.Kill();
  if (!tree_.alive()) loop_.Stop();
}

}  // namespace muster::runner
