// The command line that the simulators share: run many seeds, or replay one.
#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include <boost/describe/enum_to_string.hpp>

#include "base/text.h"

namespace muster::sim {

struct Simulator {
  std::string program;
  std::string description;
  std::vector<std::string> probes;  // The names of its rare paths.
  // Returns how often each was reached, and throws if a promise is broken. `trace` may be null.
  std::function<std::vector<std::int64_t>(std::uint64_t seed, std::ostream* trace)> run;
};

// Requires: the enum ends with kCount.
template <typename Enum>
std::vector<std::string> NamesOf() {
  std::vector<std::string> names(static_cast<std::size_t>(Enum::kCount));
  for (int index = 0; std::string& name : names) {
    name = ConstantToSnakeCase(boost::describe::enum_to_string(static_cast<Enum>(index++), "k"));
  }
  return names;
}

// Returns the program's exit status.
int RunSeeds(int argc, char** argv, const Simulator& simulator);

}  // namespace muster::sim
