// The Events that `kubectl describe` shows beside an object.
#pragma once

#include <string>

#include "kube/api.h"
#include "kube/names.h"

namespace muster::kube {

struct Happening {
  Owner subject;
  std::string space;
  Time time;
  bool is_warning = false;
  std::string reason;  // In CamelCase.
  std::string message;
  std::string component;  // Who tells of it.
};

[[nodiscard]] Request CreateEvent(const Happening& happening);

}  // namespace muster::kube
