#include "protocol/wording.h"

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>

#include <fmt/format.h>

namespace muster::protocol {

std::string AsSentence(std::string_view clause) {
  std::string sentence(clause);
  if (sentence.empty()) return sentence;
  sentence[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence[0])));
  if (std::string_view(".?!").find(sentence.back()) == std::string_view::npos) sentence += '.';
  return sentence;
}

std::string WithCure(std::string_view reason, std::string_view cure) {
  return fmt::format("{}{}{}", reason, cure.empty() ? "" : "; ", cure);
}

std::string Listed(const std::vector<std::string>& items) {
  if (items.size() == 1) return items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string Roughly(Duration duration) {
  const auto seconds =
      std::chrono::round<std::chrono::seconds>(std::max(duration, Duration::zero())).count();
  const auto in_two_units = [](std::int64_t small, const char* large_unit, const char* unit) {
    const std::string large = fmt::format("{} {}", small / 60, large_unit);
    return small % 60 == 0 ? large : fmt::format("{} {} {}", large, small % 60, unit);
  };
  if (seconds < 120) return fmt::format("{} s", seconds);
  return seconds < 3600 ? in_two_units(seconds, "min", "s")
                        : in_two_units(seconds / 60, "h", "min");
}

void SortWorstFirst(std::vector<Concern>& concerns) {
  std::multimap<Severity, Concern, std::greater<>> sorted;
  for (Concern& concern : concerns) {
    const Severity severity = concern.severity;
    sorted.emplace(severity, std::move(concern));
  }
  concerns.clear();
  for (auto& [severity, concern] : sorted) concerns.push_back(std::move(concern));
}

}  // namespace muster::protocol
