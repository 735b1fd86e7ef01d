#include "controller/main.h"

#include <exception>
#include <string_view>

#include "cli/command_line.h"
#include "cli/terminal.h"
#include "gateway/main.h"

int main(int argc, char** argv) {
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
