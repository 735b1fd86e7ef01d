#include "operator/run.h"

#include <sys/syscall.h>

#include <csignal>

#include "operator/operator.h"

namespace muster::service {
namespace {

Fd WatchOwner(int pid) {
  Fd pidfd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!pidfd) ThrowErrno(fmt::format("cannot watch the owner, process {}", pid));
  return pidfd;
}

bool IsIgnored(int signal) {
  struct sigaction action{};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

void Run(const RunOptions& options, Console& console) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const Fd owner = options.owner_pid ? WatchOwner(*options.owner_pid) : Fd();
  const Surroundings surroundings = OwnSurroundings();
  net::Loop loop;
  std::optional<FolderLock> lock(LayoutOf(options.state_dir));
  Startup startup = StartUp(*lock, options, surroundings, loop.Now(), console);
  const int control_port = net::BoundAddress(startup.listeners.control.get()).port;
  lock->Announce(control_port);
  if (options.on_listening) options.on_listening(control_port);

  // Signals are queued from here on, so none can come between starting a process and watching it.
  std::optional<Operator> service;
  const auto on_signal = [&](int signal) {
    if (service) service->OnSignal(signal);
  };
  loop.OnSignals({SIGINT, SIGTERM}, on_signal);
  if (!IsIgnored(SIGHUP)) loop.OnSignals({SIGHUP}, on_signal);  // As under nohup.

  Operator& running = service.emplace(loop, std::move(startup), console);
  std::optional<net::ReadWatch> owner_watch;
  if (owner) {
    owner_watch.emplace(loop, owner.get(), [&] {
      running.Stop(Config::kForget);
      owner_watch.reset();
    });
  }
  running.Run();
}

}  // namespace muster::service
