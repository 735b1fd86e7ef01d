// The characters of UTF-8 text, and which of them must not reach a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <boost/nowide/utf/utf.hpp>
#include <fmt/core.h>

namespace muster {

struct Character {
  std::optional<char32_t> code;  // None for a byte that starts no valid character.
  std::size_t length = 1;
};

// Requires: `text` is not empty.
inline Character FirstCharacter(std::string_view text) {
  namespace utf = boost::nowide::utf;
  const auto* next = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
  if (code == utf::illegal || code == utf::incomplete) return {};
  return {code, static_cast<std::size_t>(next - text.begin())};
}

// Whether it can command a terminal, or reorder the text around it. Newline and tab do not count.
inline bool IsControl(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) {
    return code >= first && code <= last;
  };
  if (code < ' ') return code != '\n' && code != '\t';
  return within(0x7f, 0x9f) || code == 0x61c || within(0x200e, 0x200f) || within(0x2028, 0x202e) ||
         within(0x2066, 0x2069);
}

// Spelled out, as "\x1b" or "\u202e".
inline std::string Escaped(char32_t code) {
  const auto number = static_cast<std::uint32_t>(code);
  return number < 0x100 ? fmt::format("\\x{:02x}", number) : fmt::format("\\u{:04x}", number);
}

inline bool HasControl(std::string_view text) {
  while (!text.empty()) {
    const auto [code, length] = FirstCharacter(text);
    if (code && IsControl(*code)) return true;
    text.remove_prefix(length);
  }
  return false;
}

}  // namespace muster
