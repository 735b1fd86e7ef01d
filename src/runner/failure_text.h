// The text of Report::failure.
#pragma once

#include <string>
#include <string_view>

namespace muster::runner {

// `summary`, then `detail` on lines of its own. Stays within a report's limit by dropping the
// middle, since a traceback ends in its cause.
[[nodiscard]] std::string FailureText(std::string_view summary, std::string_view detail);

[[nodiscard]] std::string FailureWithLastOutput(std::string_view summary, std::string_view output);

// These two are cut short at a few hundred bytes.
[[nodiscard]] std::string FirstLineOf(std::string_view text);
// The line of a Python traceback that names the last exception, or the first of any other text.
[[nodiscard]] std::string ErrorIn(std::string_view text);

// For the log, which has that output already.
[[nodiscard]] std::string_view WithoutLastOutput(std::string_view failure);

}  // namespace muster::runner
