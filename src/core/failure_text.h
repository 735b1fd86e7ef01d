// The text of a failure, a wait or a loss is one line, which a traceback or last output may follow.
#pragma once

#include <string>
#include <string_view>

namespace muster::core {

[[nodiscard]] inline std::string SummaryOf(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

[[nodiscard]] inline std::string DetailOf(std::string_view text) {
  const std::size_t end = text.find('\n');
  return end == std::string_view::npos ? "" : std::string(text.substr(end + 1));
}

}  // namespace muster::core
