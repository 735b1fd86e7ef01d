#include "runner/process_tree.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <csignal>
#include <sstream>

#include <fmt/core.h>

#include "base/c_strings.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process_sweep.h"

namespace muster::runner {
namespace {

constexpr int kControlFd = 3;

// By the system call, since the C library refuses to reset the two signals that it reserves, and
// which its posix_spawn leaves ignored.
void ResetSignals() {
  const struct sigaction default_action{};
  for (int signal = 1; signal < NSIG; ++signal) {
    ::syscall(SYS_rt_sigaction, signal, &default_action, nullptr, NSIG / CHAR_BIT);
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

// In the child. Returns only on failure, with errno set.
void Become(const Program& program, const fs::path& file, int folder, int parent) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) return;

  const int nothing = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (::fchdir(folder) != 0 || ::dup2(nothing, STDIN_FILENO) < 0 ||
      ::dup2(program.output, STDOUT_FILENO) < 0 || ::dup2(program.output, STDERR_FILENO) < 0 ||
      (program.control >= 0 && ::dup2(program.control, kControlFd) < 0)) {
    return;
  }

  ResetSignals();

  std::vector<std::string> arguments = program.arguments;
  std::vector<std::string> variables;
  for (const auto& [name, value] : program.environment) {
    variables.emplace_back(name).append("=").append(value);
  }
  ::execve(file.c_str(), NullTerminated(arguments).data(), NullTerminated(variables).data());
}

}  // namespace

std::string SearchPath(const Environment& environment) {
  const auto variable = environment.find("PATH");
  return variable == environment.end() ? "/usr/local/bin:/usr/bin:/bin" : variable->second;
}

std::optional<fs::path> FindProgram(const Program& program) {
  const std::string& name = program.arguments.front();
  if (name.find('/') != std::string::npos) return name;
  std::istringstream entries(SearchPath(program.environment));
  for (std::string entry; std::getline(entries, entry, ':');) {
    fs::path candidate = program.folder / entry / name;
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored) && ::access(candidate.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  return std::nullopt;
}

ProcessTree::ProcessTree(net::Loop& loop, std::function<void(std::string)> on_gone)
    : on_gone_(std::move(on_gone)) {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) ThrowErrno("cannot become a subreaper");
  loop.OnSignals({SIGCHLD}, [this](int) { Collect(); });
}

void ProcessTree::Start(const Program& program) {
  const Fd folder(::open(program.folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) ThrowErrno("cannot enter the folder " + program.folder.string());
  const std::optional<fs::path> file = FindProgram(program);
  if (!file) {
    throw Error(fmt::format("there is no program '{}' on the PATH ({})", program.arguments.front(),
                            SearchPath(program.environment)));
  }
  const std::string action = "cannot run " + file->string();

  // A successful exec closes this pipe, and a failed one sends errno through it.
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) ThrowErrno(action);
  const Fd verdict(ends[0]);
  Fd child_end(ends[1]);

  const int parent = ::getpid();
  const int pid = ::fork();
  if (pid < 0) ThrowErrno(action);
  if (pid == 0) {
    Become(program, *file, folder.get(), parent);
    const int error = errno;
    std::ignore = ::write(child_end.get(), &error, sizeof error);
    ::_exit(127);
  }

  child_end.Reset();
  if (int error = 0; TEMP_FAILURE_RETRY(::read(verdict.get(), &error, sizeof error)) > 0) {
    TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, 0));
    errno = error;
    ThrowErrno(action);
  }
  pid_ = pid;
  alive_ = true;
}

void ProcessTree::Terminate() const {
  if (alive_ && !status_) ::kill(pid_, SIGTERM);
}

// The end of the user process brings down the rest.
void ProcessTree::Kill() const {
  if (!alive_ || status_) return;
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
}

bool ProcessTree::EndedBySigkill() const {
  constexpr int kShellsOffset = 128;
  if (!status_) return false;
  return (WIFSIGNALED(*status_) ? WTERMSIG(*status_) : WEXITSTATUS(*status_) - kShellsOffset) ==
         SIGKILL;
}

void ProcessTree::Collect() {
  int status = 0;
  int child = 0;
  while ((child = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (child != pid_ || status_) continue;
    status_ = status;
    ::kill(-pid_, SIGKILL);
  }
  if (!alive_ || !status_) return;

  // Each death hands that process's children to us and calls this again, until none is left.
  if (child == 0) {
    KillProcesses({.parent = ::getpid()});
  } else {
    alive_ = false;
    on_gone_(DescribeWaitStatus(*status_));
  }
}

}  // namespace muster::runner
