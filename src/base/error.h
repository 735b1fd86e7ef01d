// Errors and invariants. Bad input and failed peers throw Error; only our own bugs abort.
#pragma once

#include <source_location>
#include <stdexcept>
#include <string_view>

namespace muster {

// The message is shown to the user as it is, so it names the cause and, if it can, the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws "<action>: <the text of errno>".
[[noreturn]] void ThrowErrno(std::string_view action);

[[noreturn]] void AbortOnBrokenInvariant(std::string_view invariant, std::source_location where);

// Aborts unless `holds`. Stays on in production.
inline void Require(bool holds, std::string_view invariant,
                    std::source_location where = std::source_location::current()) {
  if (!holds) AbortOnBrokenInvariant(invariant, where);
}

}  // namespace muster
