#include "spec/model.h"

#include <fmt/core.h>

namespace muster::spec {

std::string FormatAmount(std::int64_t amount) {
  return fmt::format("{}", static_cast<double>(amount) / kResourceUnit);
}

std::string At(std::string_view origin, std::string_view message) {
  return origin.empty() ? std::string(message) : fmt::format("{}: {}", origin, message);
}

}  // namespace muster::spec
