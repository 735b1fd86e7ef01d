#include "controller/main.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <string_view>
#include <tuple>

#include "cli/command_line.h"
#include "cli/terminal.h"
#include "gateway/main.h"

namespace {

void AdjustLimits() {
  // A limit on file size is to be reported like a full disk, not to kill us.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  // Watching a process takes a descriptor, and the usual 1,024 are too few for a large service.
  constexpr rlim_t kEnoughFiles = 65'536;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::clamp(kEnoughFiles, files.rlim_cur, files.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

int main(int argc, char** argv) {
  AdjustLimits();
  try {
    const std::string_view command = argc == 2 ? argv[1] : "";
    if (command == "gateway") return muster::gateway::Main();
    if (command == "controller") return muster::controller::Main();
    return muster::cli::RunCommandLine(argc, argv);
  } catch (const std::exception& error) {
    muster::cli::PrintNotice(muster::Severity::kError, error.what());
    return 1;
  }
}
