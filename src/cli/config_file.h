// Reading a user's file, and reporting what the validator found in it.
#pragma once

#include <string>

#include <boost/algorithm/string/join.hpp>

#include "base/error.h"
#include "cli/terminal.h"
#include "spec/parse.h"

namespace muster::cli {

// Stops just past the limit, so that the parser refuses an endless file instead of us reading it.
std::string ReadBounded(const std::string& path);

// Prints the warnings.
template <typename T>
T ValueOrThrow(spec::Checked<T> checked) {
  for (const std::string& warning : checked.warnings) PrintNotice(Severity::kWarning, warning);
  if (!checked.value) throw Error(boost::join(checked.errors, "\nerror: "));
  return std::move(*checked.value);
}

}  // namespace muster::cli
