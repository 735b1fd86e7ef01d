#include "spec/model.h"

#include <fmt/core.h>

namespace muster::spec {

std::string FormatAmount(std::int64_t amount) {
  return fmt::format("{}", static_cast<double>(amount) / kResourceUnit);
}

std::string At(std::string_view origin, std::string_view message) {
  return origin.empty() ? std::string(message) : fmt::format("{}: {}", origin, message);
}

std::vector<std::string> DigestsOf(const Code& code) {
  std::vector<std::string> digests{code.pickle, code.working_dir};
  digests.insert(digests.end(), code.py_modules.begin(), code.py_modules.end());
  std::erase(digests, "");
  return digests;
}

}  // namespace muster::spec
