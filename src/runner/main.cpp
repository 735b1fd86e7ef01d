// muster-runner: the parent of one user process. An engine starts it; protocol/runner.h says how it
// is driven.
#include <fcntl.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <optional>
#include <string_view>

#include "base/file_limit.h"
#include "base/process.h"
#include "net/link.h"
#include "runner/pod_files.h"
#include "runner/pod_runner.h"
#include "runner/runner.h"

namespace muster::runner {
namespace {

// The engine's claims on our port and on a gang's, which must not pass to the user process.
constexpr int kPortClaimFd = 3;
constexpr int kRendezvousClaimFd = 4;

void PrepareProcess() {
  // Taken even with no claim, so that the child's descriptor 3 overwrites nothing of ours.
  if (::fcntl(kPortClaimFd, F_SETFD, FD_CLOEXEC) != 0) {
    ::dup3(STDIN_FILENO, kPortClaimFd, O_CLOEXEC);
  }
  ::fcntl(kRendezvousClaimFd, F_SETFD, FD_CLOEXEC);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

// Until SIGTERM, which kills the tree at once.
void RunLocally() {
  const auto bootstrap = protocol::Decode<protocol::RunnerBootstrap>(ReadBootstrap());
  net::Loop loop;
  std::optional<net::LinkServer> server;
  Runner runner(loop, bootstrap,
                {.on_report = [&](const auto& report) { server->Broadcast(Encode(report)); }});
  loop.OnSignals({SIGTERM, SIGINT, SIGHUP}, [&](int) { runner.Quit(); });
  server.emplace(loop, bootstrap.socket,
                 net::LinkServer::Handlers{
                     .on_connect = [&](auto peer) { server->Send(peer, Encode(runner.report())); },
                     .on_message =
                         [&](auto /*peer*/, std::string_view line) {
                           runner.Obey(protocol::Decode<protocol::Orders>(line));
                         }});
  loop.Run();
}

void RunInPod() {
  RaiseFileLimit();
  net::Loop loop;
  PodRunner runner(loop, protocol::PodSite::FromEnvironment());
  loop.Run();
}

void Run(std::string_view command) {
  PrepareProcess();
  if (command == "pod") return RunInPod();
  if (command != "install" && command != "install-runner") return RunLocally();
  const protocol::PodSite site{.root = CurrentEnvironment()[protocol::PodSite::kRootVariable]};
  InstallRunner(site);
  if (command == "install") InstallSdk(site);
}

}  // namespace
}  // namespace muster::runner

int main(int argc, char** argv) {
  try {
    muster::runner::Run(argc > 1 ? argv[1] : "");
    return 0;
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "muster-runner: %s\n", error.what());
    return 1;
  }
}
