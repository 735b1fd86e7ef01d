#include "spec/findings.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/characters.h"
#include "base/text.h"

namespace muster::spec {
namespace {

constexpr std::size_t kMaxErrors = 100;
constexpr std::size_t kMaxReports = 200;  // An alias can repeat one error, on one line.
constexpr std::size_t kMaxWarnings = 100;
constexpr std::size_t kMaxQuotedBytes = 80;

std::string_view Shorten(std::string_view text) {
  if (text.size() <= kMaxQuotedBytes) return text;
  std::size_t end = kMaxQuotedBytes;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // Never inside a character.
  return text.substr(0, end);
}

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void Findings::Error(int line, std::string message) {
  ++reports_;
  if (Full()) {
    ++errors_left_out_;
  } else {
    errors_.emplace(line, std::move(message));
  }
}

bool Findings::Full() const { return errors_.size() >= kMaxErrors || reports_ >= kMaxReports; }

void Findings::Warn(int line, std::string message) {
  if (warnings_.size() == kMaxWarnings) return;
  if (std::ranges::none_of(warnings_, [&](const auto& given) { return given.second == message; })) {
    warnings_.emplace(line, std::move(message));
  }
}

std::string Findings::Position(int line) const {
  return source_.empty() || line == 0 ? "" : fmt::format("{}:{}", source_, line);
}

std::vector<std::string> Findings::Errors() const {
  std::vector<std::string> lines = Format(errors_);
  if (errors_left_out_ > 0) lines.push_back("and " + Count(errors_left_out_, "more error"));
  return lines;
}

std::vector<std::string> Findings::Format(const Messages& messages) const {
  std::vector<std::string> lines;
  for (const auto& [line, message] : messages) {
    const std::string position = Position(line);
    lines.push_back(position.empty() ? message : fmt::format("{}: {}", position, message));
  }
  return lines;
}

std::string Quote(std::string_view text) {
  std::string quoted = "'";
  for (std::string_view rest = Shorten(text); !rest.empty();) {
    const auto [code, length] = FirstCharacter(rest);
    quoted += code && (*code < ' ' || IsControl(*code)) ? Escaped(*code)
                                                        : std::string(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return quoted + (text.size() > kMaxQuotedBytes ? "...'" : "'");
}

bool HasControlCharacter(std::string_view text) {
  return HasControl(text) || text.find_first_of("\n\t") != std::string_view::npos;
}

std::string SuggestNearest(std::string_view word, const std::vector<std::string_view>& candidates) {
  const auto distance = [&](std::string_view other) { return EditDistance(Shorten(word), other); };
  const std::string_view nearest = std::ranges::min(candidates, {}, distance);
  if (distance(nearest) <= nearest.size() / 2) return "did you mean " + Quote(nearest) + "?";
  return "the nearest valid one is " + Quote(nearest);
}

}  // namespace muster::spec
