#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/c_strings.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process_stat.h"

namespace muster {
namespace {

// Empty if there is no such process.
Fd OpenPidfd(int pid) {
  Fd pidfd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  // Running out of descriptors must not pass for the death of a process.
  if (!pidfd && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOSYS)) {
    ThrowErrno("cannot watch process " + std::to_string(pid));
  }
  return pidfd;
}

std::string DescribeSignal(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return "was killed by " +
         (name != nullptr ? "SIG" + std::string(name) : "signal " + std::to_string(signal));
}

// Gives the child exactly `fds`, as 0, 1, 2 and so on.
class ChildFds {
 public:
  explicit ChildFds(const std::vector<int>& fds) {
    ::posix_spawn_file_actions_init(&actions_);
    const int count = static_cast<int>(fds.size());
    for (int target = 0; target < count; ++target) {
      // Copied out of the way first, since a source may be another's target.
      const Fd& copy = copies_.emplace_back(::fcntl(fds[target], F_DUPFD_CLOEXEC, count));
      if (!copy) ThrowErrno("cannot start a process");
      ::posix_spawn_file_actions_adddup2(&actions_, copy.get(), target);
    }
    ::posix_spawn_file_actions_addclosefrom_np(&actions_, count);
  }
  ChildFds(const ChildFds&) = delete;
  ~ChildFds() { ::posix_spawn_file_actions_destroy(&actions_); }

  [[nodiscard]] const posix_spawn_file_actions_t* actions() const { return &actions_; }

 private:
  posix_spawn_file_actions_t actions_{};
  std::vector<Fd> copies_;
};

Fd OpenOutput(const fs::path& path) {
  Fd fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  // A full disk costs the output, not the process.
  return fd ? std::move(fd) : Fd(::open("/dev/null", O_WRONLY | O_CLOEXEC));
}

int SpawnInNewSession(const SpawnOptions& options, int input) {
  const Fd output = OpenOutput(options.output);
  std::vector<int> fds = {input, output.get(), output.get()};
  fds.insert(fds.end(), options.pass_fds.begin(), options.pass_fds.end());
  const ChildFds child_fds(fds);

  std::vector<std::string> arguments = options.arguments;
  arguments.insert(arguments.begin(), options.program);
  std::vector<std::string> variables;
  variables.reserve(options.environment.size());
  for (const auto& [name, value] : options.environment) {
    variables.emplace_back(name).append("=").append(value);
  }

  sigset_t none, all;
  ::sigemptyset(&none);
  ::sigfillset(&all);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error =
      ::posix_spawn(&pid, options.program.c_str(), child_fds.actions(), &attributes,
                    NullTerminated(arguments).data(), NullTerminated(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  errno = error;
  if (error != 0) ThrowErrno("cannot start " + options.program.string());
  return pid;
}

}  // namespace

Environment CurrentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const auto equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::string BootId() {
  static const std::string kBoot = ReadFile("/proc/sys/kernel/random/boot_id").substr(0, 36);
  return kBoot;
}

std::optional<Process> Process::Adopt(const ProcessId& id) {
  if (id.boot != BootId()) return std::nullopt;
  // Opened before the check, so that the pid cannot be reused between the two.
  Fd pidfd = OpenPidfd(id.pid);
  const auto stat = ReadProcessStat(id.pid);
  if (!pidfd || !stat || stat->ended || stat->start_ticks != id.start_ticks) return std::nullopt;
  return Process(id, std::move(pidfd));
}

void Process::Signal(int signal) const {
  ::syscall(SYS_pidfd_send_signal, pidfd_.get(), signal, nullptr, 0);
}

std::string Process::Reap() const {
  pollfd ended{.fd = pidfd_.get(), .events = POLLIN};
  TEMP_FAILURE_RETRY(::poll(&ended, 1, -1));
  siginfo_t info{};
  if (::waitid(P_PIDFD, pidfd_.get(), &info, WEXITED) != 0) return "ended";
  return info.si_code == CLD_EXITED ? DescribeWaitStatus(W_EXITCODE(info.si_status, 0))
                                    : DescribeSignal(info.si_status);
}

HeldProcess::HeldProcess(const SpawnOptions& options) {
  // A socket rather than a pipe: writing to a child that has died must not raise SIGPIPE.
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    ThrowErrno("cannot start " + options.program.string());
  }
  gate_.Reset(ends[0]);
  const Fd input(ends[1]);
  const int pid = SpawnInNewSession(options, input.get());
  const auto stat = ReadProcessStat(pid);
  if (!stat) throw Error("cannot read /proc, which Muster needs");
  process_ = Process({pid, stat->start_ticks, BootId()}, OpenPidfd(pid));
}

HeldProcess::~HeldProcess() {
  if (!gate_) return;
  process_->Signal(SIGKILL);
  process_->Reap();
}

Process HeldProcess::Release(std::string_view bootstrap) && {
  // A failure means that the child has ended, which its watcher will see.
  TEMP_FAILURE_RETRY(::send(gate_.get(), bootstrap.data(), bootstrap.size(), MSG_NOSIGNAL));
  gate_.Reset();
  return std::move(*process_);
}

std::string ReadBootstrap() {
  std::string bootstrap = ReadAll(STDIN_FILENO, "standard input");
  if (bootstrap.empty()) throw Error("this command is internal: `muster run` starts it");
  return bootstrap;
}

std::string DescribeWaitStatus(int status) {
  if (WIFSIGNALED(status)) return DescribeSignal(WTERMSIG(status));
  return "exited with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace muster
