#include "operator/child.h"

#include <poll.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "operator/user_files.h"

namespace muster::service {
namespace {

constexpr Duration kShortLife{500};
constexpr int kFreeRestarts = 5;
constexpr Duration kFirstPause{25};
constexpr Duration kLongestPause{1000};
constexpr int kEndPatienceMs = 2000;

}  // namespace

Duration RestartPause(int short_lives) {
  if (short_lives <= kFreeRestarts) return Duration::zero();
  const int doublings = std::min(short_lives - kFreeRestarts - 1, 10);
  return std::min(kFirstPause * (1 << doublings), kLongestPause);
}

SpawnOptions OptionsForRole(const std::string& role, const protocol::Layout& layout,
                            const std::filesystem::path& log_folder) {
  Environment environment = CurrentEnvironment();
  environment.erase(kTokenVariable);
  environment[std::string(protocol::Layout::kServiceVariable)] = layout.service_id();
  return {.program = ThisProgram(),
          .arguments = {role},
          .environment = std::move(environment),
          .output = log_folder / (role + ".log")};
}

Child::Child(net::Loop& loop, std::string name, Console& console, std::function<Process()> start)
    : loop_(loop),
      name_(std::move(name)),
      console_(console),
      start_(std::move(start)),
      pause_(loop) {}

void Child::Begin(std::optional<Process> survivor) {
  survivor ? Watch(std::move(*survivor)) : Start();
}

void Child::End(int signal) {
  const std::optional<Process> process = Release();
  if (!process) return;
  process->Signal(signal);
  pollfd ended{.fd = process->exit_fd(), .events = POLLIN};
  ::poll(&ended, 1, kEndPatienceMs);
  process->Signal(SIGKILL);
  process->Reap();
}

std::optional<Process> Child::Release() {
  pause_.Cancel();
  exit_watch_.reset();
  return std::exchange(process_, std::nullopt);
}

void Child::Kill() const {
  if (process_) process_->Signal(SIGKILL);
}

std::optional<int> Child::pid() const {
  return process_ ? std::optional(process_->id().pid) : std::nullopt;
}

void Child::Start() {
  started_at_ = loop_.Now();
  try {
    Watch(start_());
  } catch (const Error& error) {
    Restart(fmt::format("could not be started: {}", error.what()));
  }
}

void Child::Watch(Process process) {
  process_ = std::move(process);
  exit_watch_.emplace(loop_, process_->exit_fd(), [this] { OnExit(); });
}

void Child::OnExit() {
  std::string fault = process_ ? process_->Reap() : "ended";
  process_.reset();
  Restart(std::move(fault));
  exit_watch_.reset();
}

void Child::Restart(std::string fault) {
  short_lives_ = loop_.Now() - started_at_ < kShortLife ? short_lives_ + 1 : 0;
  const Duration pause = RestartPause(short_lives_);
  // A crash loop is reported once, not at every turn.
  if (pause == Duration::zero() || fault != last_fault_) {
    console_.Tell(Severity::kWarning, fmt::format("the {} {}; restarting it", name_, fault));
  }
  last_fault_ = std::move(fault);
  pause_.After(pause, [this] { Start(); });
}

}  // namespace muster::service
