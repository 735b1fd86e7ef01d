// `muster run`: the operator of a service on this machine.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "operator/console.h"
#include "spec/service.h"

namespace muster::service {

// A validated input, and the text by which a later run can tell whether it is still the same.
template <typename T>
struct Parsed {
  T value;
  std::string text;
};

struct RunOptions {
  std::filesystem::path state_dir;
  std::optional<Parsed<spec::ServeConfig>> target;
  std::optional<Parsed<std::vector<spec::Node>>> nodes;
  std::optional<std::string> host;
  std::optional<int> port;
  std::optional<int> control_port;
  std::optional<std::string> metrics_host;
  std::optional<int> metrics_port;
  std::optional<int> owner_pid;                        // Stops the service when that process ends.
  std::function<void(int control_port)> on_listening;  // May be empty.
};

// Runs the service until it is stopped. Throws Error if it cannot start, if its first deployment
// fails, or if it cannot clean up.
void Run(const RunOptions& options, Console& console);

}  // namespace muster::service
