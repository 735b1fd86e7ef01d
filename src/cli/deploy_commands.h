// `muster deploy`, which `muster run --reload` does too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/client.h"
#include "cli/target.h"

namespace muster::cli {

struct WaitArguments {
  bool wait = false;
  std::optional<double> timeout_s;  // Implies `wait`.
};

struct DeployArguments {
  TargetArguments target;
  bool restart = false;
  std::vector<std::string> only;  // If any, no other application changes.
  WaitArguments wait;
};

struct PreparedDeploy {
  api::DeployRequest request;
  spec::ServeConfig config;  // What its text says.
};

// Reads and validates the target. It prints no warning, since a reply repeats them.
PreparedDeploy PrepareDeploy(const DeployArguments& arguments);

void Deploy(const Client& client, const DeployArguments& arguments);

}  // namespace muster::cli
