#include "controller/main.h"

#include <csignal>
#include <exception>
#include <string>
#include <string_view>
#include <tuple>

#include "base/file_limit.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "gateway/main.h"
#include "pod_operator/main.h"

int main(int argc, char** argv) {
  // A limit on file size is to be reported like a full disk, not to kill us.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  muster::RaiseFileLimit();
  try {
    const std::string_view command = argc == 2 ? argv[1] : "";
    if (command == "gateway") return muster::gateway::Main();
    if (command == "pod-gateway") return muster::gateway::PodMain();
    if (command == "controller") return muster::controller::Main();
    if (command == "pod-controller") return muster::controller::PodMain();
    if (command == "pod-operator") return muster::service::PodOperatorMain();
    // A closed pipe ends a command quietly, even if whoever started it ignores the signal.
    std::ignore = std::signal(SIGPIPE, SIG_DFL);
    if (argc > 1 && std::string_view(argv[1]) == "complete-line") {
      muster::cli::CompleteLine({argv + 2, argv + argc});
      return 0;
    }
    if (argc == 4 && std::string_view(argv[1]) == "relay-logs") {
      muster::cli::RelayLogs(argv[2], std::stoi(argv[3]));
      return 0;
    }
    return static_cast<int>(muster::cli::RunCommandLine(muster::cli::AllCommands(), argc, argv));
  } catch (const muster::cli::CodedError& error) {
    muster::cli::PrintNotice(muster::Severity::kError, error.what());
    return static_cast<int>(error.code());
  } catch (const std::exception& error) {
    muster::cli::PrintNotice(muster::Severity::kError, error.what());
    return 1;
  }
}
