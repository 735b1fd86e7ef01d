// How a command ends, for scripts. The numbers are public.
#pragma once

#include <string>

#include "base/error.h"

namespace muster::cli {

enum class ExitCode {
  kSuccess = 0,
  kFailure = 1,  // A failed deploy, a bad config, and whatever has no code of its own.
  kUsage = 2,
  kUnreachable = 3,
  kTokenRefused = 4,
  kNotFound = 5,
  kTimeout = 6,
  kUnhealthy = 7,
};

// Any other Error ends a command with kFailure.
class CodedError : public Error {
 public:
  CodedError(ExitCode code, const std::string& message) : Error(message), code_(code) {}

  [[nodiscard]] ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

}  // namespace muster::cli
