#include "cli/log_text.h"

#include <optional>
#include <sstream>

#include <fmt/core.h>

#include "base/json.h"
#include "cli/service_text.h"
#include "cli/terminal.h"

namespace muster::cli {
namespace {

std::string AsciiLine(const nlohmann::json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true);
}

std::string LogLabelOf(const api::LogInfo& log) {
  if (log.kind == "worker" || log.kind == "access") return fmt::format("[{}] ", log.replica_id);
  if (log.kind == "import" || log.kind == "policy") {
    return fmt::format("[{} {} {}] ", log.app, log.kind, log.replica_id);
  }
  return fmt::format("[{}/{} rank {} {}] ", log.app, log.deployment, log.rank, log.replica_id);
}

std::string LineAsJson(const api::LogInfo& log, const std::string& text,
                       const std::optional<api::LogExit>& exit) {
  return AsciiLine({{"replica_id", log.replica_id},
                    {"kind", log.kind},
                    {"app", log.app},
                    {"deployment", log.deployment},
                    {"rank", log.rank},
                    {"cluster", log.cluster},
                    {"node", log.node},
                    {"text", text},
                    {"exit", exit}});
}

}  // namespace

std::string EventText(const api::Event& event) {
  const std::string message = event.app.empty() ? event.message : event.app + ": " + event.message;
  const std::string lines = Indented(message, "    ");
  return fmt::format("{}  {:7}  {:8}  {}  {}", LocalTime(event.time), OneLine(event.severity),
                     event.cluster.empty() ? "service" : OneLine(event.cluster),
                     OneLine(event.kind), lines.empty() ? "\n" : lines.substr(4));
}

std::string EventJson(const api::Event& event) { return AsciiLine(event) + '\n'; }

std::string LabelledLines(const api::LogInfo& log, std::string_view text) {
  return Indented(text, OneLine(LogLabelOf(log)));
}

std::string EndingText(const api::LogExit& exit) {
  return fmt::format("ended at {}{}: {}", LocalTime(exit.time),
                     exit.out_of_memory ? ", out of memory" : "", exit.reason);
}

std::string_view WithoutEnding(const api::LogInfo& log, std::string_view text) {
  if (!log.exit || !log.exit->failed) return text;
  const std::string note = fmt::format("muster: {}\n", log.exit->reason);
  if (text.ends_with(note)) text.remove_suffix(note.size());
  return text;
}

std::vector<std::string> LinesAsJson(const api::LogInfo& log, std::string_view text) {
  std::vector<std::string> objects;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    objects.push_back(LineAsJson(log, line, std::nullopt));
  }
  return objects;
}

std::string EndingAsJson(const api::LogInfo& log) {
  return LineAsJson(log, EndingText(*log.exit), log.exit);
}

}  // namespace muster::cli
