#include "metrics/replica_text.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <system_error>

namespace muster::metrics {
namespace {

// Each of these takes what it has read from the front of `text`.

bool Take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Empty if there is none. Only a metric's name may have a colon.
std::string_view TakeName(std::string_view& text) {
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ:0123456789";
  if (text.empty() || (text.front() >= '0' && text.front() <= '9')) return {};
  const std::string_view name = text.substr(0, text.find_first_not_of(kLetters));
  text.remove_prefix(name.size());
  return name;
}

// Still escaped. It stops before a bare quote if `quoted`, and fails at an unknown escape.
std::optional<std::string_view> TakeEscaped(std::string_view& text, bool quoted) {
  const std::string_view escapes = quoted ? "\\n\"" : "\\n";
  std::size_t end = 0;
  for (; end < text.size() && !(quoted && text[end] == '"'); ++end) {
    if (text[end] != '\\') continue;
    ++end;
    if (end == text.size() || escapes.find(text[end]) == std::string_view::npos) return {};
  }
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end);
  return taken;
}

bool TakeLabelsOf(std::string_view& text, const ReplicaId& replica) {
  std::set<std::string_view> names;
  bool names_replica = false;
  if (!Take(text, "{")) return false;
  do {
    const std::string_view name = TakeName(text);
    const bool valid =
        !name.empty() && name.find(':') == std::string_view::npos && !name.starts_with("__");
    if (!valid || !names.insert(name).second || !Take(text, "=\"")) return false;
    const auto value = TakeEscaped(text, /*quoted=*/true);
    if (!value || !Take(text, "\"")) return false;
    if (name == "replica") names_replica = *value == replica;
  } while (Take(text, ","));
  return names_replica && Take(text, "}");
}

bool IsSampleValue(std::string_view text) {
  if (text == "+Inf" || text == "-Inf" || text == "NaN") return true;
  if (text.find_first_not_of("0123456789.e+-") != std::string_view::npos) return false;
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

bool IsSampleOf(std::string_view line, const ReplicaFamily& family, const ReplicaId& replica) {
  std::string_view suffix = TakeName(line);
  if (!Take(suffix, family.name)) return false;
  const bool belongs = family.type == "histogram"
                           ? suffix == "_bucket" || suffix == "_sum" || suffix == "_count"
                           : (family.type == "counter" || family.type == "gauge") && suffix.empty();
  return belongs && TakeLabelsOf(line, replica) && Take(line, " ") && IsSampleValue(line);
}

// From the lines that follow "# HELP ". Its type is empty unless they are valid.
ReplicaFamily TakeHeading(std::string_view help_line, std::string_view& text) {
  ReplicaFamily family{.name = std::string(TakeName(help_line))};
  if (family.name.empty() || !Take(help_line, " ")) return family;
  family.help = TakeEscaped(help_line, /*quoted=*/false).value_or("");
  if (Take(text, "# TYPE " + family.name + " ")) family.type = TakeLine(text);
  return family;
}

}  // namespace

ReplicaMetrics ParseReplicaText(std::string_view text, const ReplicaId& replica) {
  ReplicaMetrics metrics;
  std::vector<ReplicaFamily>& families = metrics.families;
  while (!text.empty()) {
    std::string_view line = TakeLine(text);
    if (Take(line, "# HELP ")) {
      families.push_back(TakeHeading(line, text));
    } else if (!families.empty() && IsSampleOf(line, families.back(), replica)) {
      families.back().lines.append(line).append("\n");
    } else {
      metrics.whole = false;
    }
  }
  std::erase_if(families, [](const ReplicaFamily& family) { return family.lines.empty(); });
  return metrics;
}

}  // namespace muster::metrics
