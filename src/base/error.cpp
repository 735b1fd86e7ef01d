#include "base/error.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/log.h"

namespace muster {

void ThrowErrno(std::string_view action) {
  const std::error_code cause(errno, std::generic_category());
  throw Error(fmt::format("{}: {}", action, cause.message()));
}

void AbortOnBrokenInvariant(std::string_view invariant, std::source_location where) {
  LogError("a bug in Muster broke the rule '{}' in {}", invariant, where.function_name());
  std::abort();
}

}  // namespace muster
