#include "operator/request_lines.h"

#include <algorithm>
#include <ctime>
#include <iomanip>
#include <sstream>

#include <fmt/format.h>

#include "base/json.h"

namespace muster::service {
namespace {

constexpr std::size_t kUnmistakableIdBytes = 16;

std::string LinesWhere(std::string_view text, auto belongs) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (belongs(line)) lines.append(line) += '\n';
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return lines;
}

// An access line starts with the time and the client, and its first quoted text is the id.
std::string AccessLinesOf(std::string_view text, const std::string& request_id) {
  const std::string field = fmt::format("{:?} \"", request_id);
  return LinesWhere(text, [&](std::string_view line) {
    return line.substr(std::min(line.find('"'), line.size())).starts_with(field);
  });
}

std::string ReplicaLinesOf(std::string_view text, const std::string& request_id) {
  const std::string quoted = ToJson(request_id);
  const std::string tag = " request_id=" + request_id;
  const std::string quoted_tag = " request_id=" + quoted;
  const std::string key = "\"request_id\": " + quoted;
  const std::string tight_key = "\"request_id\":" + quoted;
  return LinesWhere(text, [&](std::string_view line) {
    const auto has = [&](const std::string& part) { return line.find(part) != std::string::npos; };
    return line.ends_with(tag) || line.ends_with(quoted_tag) || has(key) || has(tight_key) ||
           (request_id.size() >= kUnmistakableIdBytes && has(request_id));
  });
}

// TIME CLIENT "ID" "APP" "METHOD" "PATH" STATUS BYTES 1.234ms ...
std::optional<LoggedRequest> ParseAccessLine(const std::string& line) {
  LoggedRequest request;
  std::tm utc{};
  double fraction = 0;
  double took_ms = 0;
  std::string skipped;
  std::istringstream fields(line);
  fields >> std::get_time(&utc, "%Y-%m-%dT%H:%M:%S") >> fraction;
  std::getline(fields, skipped, '"').unget();
  fields >> std::quoted(skipped) >> std::quoted(request.app) >> std::quoted(skipped) >>
      std::quoted(skipped) >> skipped >> skipped >> took_ms;
  if (!fields) return std::nullopt;
  request.ended = static_cast<double>(::timegm(&utc)) + fraction;
  request.began = request.ended - (took_ms / 1000);
  return request;
}

}  // namespace

std::string LinesOfRequest(std::string_view text, const std::string& request_id, LogFormat format) {
  return format == LogFormat::kAccess ? AccessLinesOf(text, request_id)
                                      : ReplicaLinesOf(text, request_id);
}

std::optional<LoggedRequest> FindRequest(std::string_view access_log,
                                         const std::string& request_id) {
  std::optional<LoggedRequest> last;
  std::istringstream lines(AccessLinesOf(access_log, request_id));
  for (std::string line; std::getline(lines, line);) {
    if (auto request = ParseAccessLine(line)) last = std::move(request);
  }
  return last;
}

}  // namespace muster::service
