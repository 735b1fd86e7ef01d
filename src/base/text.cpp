#include "base/text.h"

#include <cctype>

namespace muster {

std::string_view Version() { return MUSTER_VERSION; }

std::string ConstantToSnakeCase(std::string_view constant) {
  std::string result;
  for (const unsigned char letter : constant.substr(1)) {
    if (std::isupper(letter) != 0 && !result.empty()) result += '_';
    result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

std::string Count(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace muster
