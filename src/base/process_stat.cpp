#include "base/process_stat.h"

#include <cerrno>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "base/error.h"

namespace muster {

std::optional<ProcessStat> ReadProcessStat(int pid) {
  std::ifstream file("/proc/" + std::to_string(pid) + "/stat");
  if (!file && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
    ThrowErrno("cannot look at process " + std::to_string(pid));
  }
  std::string line;
  std::getline(file, line, '\0');
  // The program's name comes second, in parentheses, and may itself hold any character.
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  const std::vector<std::string> fields(std::istream_iterator<std::string>{rest}, {});
  constexpr int kState = 0, kParent = 1, kSession = 3, kThreads = 17, kStartTicks = 19;
  if (fields.size() <= kStartTicks) return std::nullopt;
  // The first thread shows as a zombie while the others still run.
  const bool zombie = fields[kState] == "Z" && std::stoi(fields[kThreads]) <= 1;
  return ProcessStat{.ended = zombie || fields[kState] == "X",
                     .parent = std::stoi(fields[kParent]),
                     .session = std::stoi(fields[kSession]),
                     .start_ticks = std::stoull(fields[kStartTicks])};
}

}  // namespace muster
