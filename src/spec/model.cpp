#include "spec/model.h"

#include <fmt/core.h>

namespace muster::spec {

std::string FormatAmount(std::int64_t amount) {
  return fmt::format("{}", static_cast<double>(amount) / kResourceUnit);
}

}  // namespace muster::spec
