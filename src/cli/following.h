// What `muster logs` and `muster events` share: filters, and asking again and again.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/client.h"
#include "cli/command.h"

namespace muster::cli {

// Longer than a gateway holds back a line of its access log.
inline constexpr Duration kAccessLogLag{300};

inline constexpr Duration kFollowPause{200};

struct WatchArguments {
  std::optional<std::string> app;
  std::optional<std::string> deployment;
  std::optional<int> rank;
  std::optional<std::string> replica;
  std::optional<std::string> cluster;
  std::optional<std::string> request_id;
  std::optional<int> tail;
  bool follow = false;
  bool json = false;
};

// Adds the options for all but `request_id` and `tail`, whose meanings differ.
void AddWatchOptions(Command& command, WatchArguments& arguments);

// The filters, as "app=chat&rank=0&". Empty if there are none.
std::string FilterQuery(const WatchArguments& arguments);

// Calls `look` several times a second, through restarts of the operator, until the service has
// stopped or nobody reads our output.
void Follow(const Client& client, const std::function<void()>& look);

}  // namespace muster::cli
