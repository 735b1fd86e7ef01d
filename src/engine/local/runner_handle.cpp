#include "engine/local/runner_handle.h"

#include <sys/wait.h>

#include <csignal>
#include <utility>

#include "base/process_sweep.h"

namespace muster::engine {
namespace {

constexpr Duration kTimeToQuit = std::chrono::seconds(2);

}  // namespace

void AskToQuit(const Process& runner) {
  runner.Signal(SIGTERM);
  runner.Signal(SIGCONT);
}

RunnerHandle::RunnerHandle(net::Loop& loop, std::string socket, Handlers handlers)
    : loop_(loop), socket_(std::move(socket)), handlers_(std::move(handlers)), timer_(loop) {}

void RunnerHandle::Attach(Process process) {
  process_ = std::move(process);
  exit_watch_.emplace(loop_, process_->exit_fd(), Guarded(&RunnerHandle::OnExit));
}

bool RunnerHandle::Adopt(const std::optional<ProcessId>& id) {
  may_have_processes_ = !id || id->boot == BootId();
  if (!id || !may_have_processes_) return false;
  if (auto process = Process::Adopt(*id)) {
    Attach(*std::move(process));
    return true;
  }
  ::waitpid(id->pid, nullptr, WNOHANG);  // An earlier engine of this process may have started it.
  return false;
}

void RunnerHandle::Dial() {
  const auto on_message = [this](std::string_view line) {
    auto report = protocol::Decode<protocol::Report>(line);
    if (report.phase == protocol::Phase::kExited) may_have_processes_ = false;
    handlers_.on_report(std::move(report), std::exchange(reconnected_, false));
  };
  link_.emplace(
      loop_, socket_,
      net::Link::Handlers{.on_connect = [this] { reconnected_ = true; }, .on_message = on_message});
}

void RunnerHandle::Send(const protocol::Orders& orders) {
  if (!link_ || !link_->connected()) return;
  if (!orders.stop_within) may_have_processes_ = true;
  link_->Send(protocol::Encode(orders));
}

void RunnerHandle::End() {
  if (std::exchange(ending_, true)) return;
  link_.reset();
  if (!process_) return timer_.After(Duration::zero(), Guarded(&RunnerHandle::Sweep));
  AskToQuit(*process_);
  timer_.After(kTimeToQuit, [this] { process_->Signal(SIGKILL); });
}

void RunnerHandle::OnExit() {
  const std::string how = process_->Reap();
  // A runner exits cleanly only once its tree is gone.
  if (how == DescribeWaitStatus(0)) may_have_processes_ = false;
  session_ = process_->id().pid;
  process_.reset();
  exit_watch_.reset();
  link_.reset();
  timer_.Cancel();
  if (ending_) return Sweep();
  handlers_.on_death(how);
}

// Looks again after each death, since a process may have forked before the signal reached it.
void RunnerHandle::Sweep() {
  exit_watch_.reset();
  if (may_have_processes_) {
    const auto orphans = FindProcesses(
        {.environment_entry = std::string(kRunnerVariable) + "=" + socket_, .session = session_});
    for (const Process& orphan : orphans) orphan.Signal(SIGKILL);
    if (!orphans.empty()) {
      exit_watch_.emplace(loop_, orphans.back().exit_fd(), Guarded(&RunnerHandle::Sweep));
      return;
    }
  }
  gone_ = true;
  net::Callback(handlers_.on_gone)();
}

net::Callback RunnerHandle::Guarded(void (RunnerHandle::*step)()) {
  return [this, step] {
    try {
      (this->*step)();
    } catch (const std::runtime_error& error) {
      handlers_.on_failure(error.what());
    }
  };
}

}  // namespace muster::engine
