// `muster relay-logs`.
#include <poll.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/log_printer.h"
#include "operator/log_reader.h"
#include "service/refusal.h"

namespace muster::cli {
namespace {

LogSource LogFiles(const protocol::Layout& layout) {
  const auto read = [layout](const std::string& replica, const service::LogQuery& piece) {
    try {
      return service::ReadLog(layout, replica, piece);
    } catch (const service::Refusal& refusal) {
      throw NotFound(refusal.what());
    }
  };
  return {.list = [layout] { return service::ListLogs(layout, {}); }, .read = read};
}

bool AwaitInput(Duration timeout) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return ::poll(&input, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace

void RelayLogs(const std::filesystem::path& state_dir, int script_pid) {
  LogPrinter printer(LogFiles(protocol::Layout(fs::canonical(state_dir))),
                     {.clean_endings = false});
  // If the script is killed, a forked child may keep our input open.
  while (::getppid() == script_pid && !AwaitInput(kFollowPause)) printer.Look(/*is_last=*/false);
  printer.Look(/*is_last=*/true);
}

}  // namespace muster::cli
