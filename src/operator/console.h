// How the operator talks to the person who started it. Calls must not block.
#pragma once

#include <string>

#include "base/log.h"
#include "operator/api_types.h"

namespace muster::service {

class Console {
 public:
  virtual ~Console() = default;

  // Also writes it to the operator's log.
  void Tell(Severity severity, const std::string& message) {
    Log(severity, message);
    Print(severity, message);
  }

  // Called whenever the status may have changed.
  virtual void Show(const api::Status& status) = 0;

 private:
  virtual void Print(Severity severity, const std::string& message) = 0;
};

}  // namespace muster::service
