#include "runner/shared_code.h"

#include <cstddef>

#include "base/json.h"

namespace muster::runner {

std::string CodeForWorkers(const spec::Launch& launch) {
  constexpr std::size_t kMostBytes = std::size_t{100} << 10;
  const spec::Code& own = launch.code;
  spec::Code code{.working_dir = own.working_dir,
                  .python = own.python,
                  .env_vars = launch.env_vars,
                  .setup = own.setup,
                  .py_modules = own.py_modules,
                  .ray_alias = own.ray_alias};
  code.env_vars.insert(own.env_vars.begin(), own.env_vars.end());
  const std::string text = ToJson(code);
  return text.size() <= kMostBytes ? text : "";
}

}  // namespace muster::runner
