// Waiting for a change to take effect, through restarts of Muster's processes. At its timeout a
// wait throws Error, with what still waits and why.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "cli/client.h"

namespace muster::cli {

inline constexpr double kDefaultWaitSeconds = 600;
inline constexpr Duration kShortestCall = std::chrono::seconds(5);

struct Release {
  std::int64_t revision = 0;
  std::set<std::string> apps;
};

// Whether its applications run in the cluster that has all the traffic, or the service has become
// suspended. Throws Error if the release has failed.
bool IsDeployed(const api::Status& status, const Release& release);

// Prints the progress until it is deployed.
void AwaitRelease(const Client& client, const Release& release, double timeout_s);

void AwaitDeletion(const Client& client, const std::string& app);

}  // namespace muster::cli
