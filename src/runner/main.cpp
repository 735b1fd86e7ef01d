// muster-runner: the parent of one user process. An engine starts it; protocol/runner.h says how it
// is driven.
#include <fcntl.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "base/process.h"
#include "runner/runner.h"

namespace {

// The engine's claims on our port and on a gang's, which must not pass to the user process.
constexpr int kPortClaimFd = 3;
constexpr int kRendezvousClaimFd = 4;

}  // namespace

int main() {
  // Taken even with no claim, so that the child's descriptor 3 overwrites nothing of ours.
  if (::fcntl(kPortClaimFd, F_SETFD, FD_CLOEXEC) != 0) {
    ::dup3(STDIN_FILENO, kPortClaimFd, O_CLOEXEC);
  }
  ::fcntl(kRendezvousClaimFd, F_SETFD, FD_CLOEXEC);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);

  try {
    auto bootstrap =
        muster::protocol::Decode<muster::protocol::RunnerBootstrap>(muster::ReadBootstrap());
    muster::net::Loop loop;
    muster::runner::Runner runner(loop, std::move(bootstrap));
    loop.Run();
    return 0;
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "muster-runner: %s\n", error.what());
    return 1;
  }
}
