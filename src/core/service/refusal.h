// Why a request was not carried out. Nothing has changed.
#pragma once

#include <string>

#include "base/error.h"

namespace muster::service {

class Refusal : public Error {
 public:
  enum class Kind {
    kInvalid,
    kNotFound,
    kConflict,
    kPrecondition,
    kTooLarge,
    kUnavailable,
    kCannotStore
  };

  Refusal(Kind kind, const std::string& message) : Error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace muster::service
