// One cluster's routes, as its controllers' updates have built them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/ids.h"
#include "protocol/gateway.h"

namespace muster::gateway {

class RouteTable {
 public:
  // Whether the update is from a deposed controller, or was overtaken by a later one.
  [[nodiscard]] bool IsStale(const protocol::RouteUpdate& update) const;

  // Returns the slots that changed; one that was emptied has no endpoints. Does nothing, and
  // returns nothing, if the update is stale.
  std::optional<std::vector<protocol::SlotRoute>> Apply(const protocol::RouteUpdate& update);

  // The one update that turns an empty table into this one.
  [[nodiscard]] protocol::RouteUpdate AsUpdate(const ClusterId& cluster) const;

  [[nodiscard]] Term term() const { return term_; }
  [[nodiscard]] std::int64_t sequence() const { return sequence_; }
  [[nodiscard]] const std::vector<protocol::AppRoute>& apps() const { return apps_; }

 private:
  using SlotKey = std::tuple<std::string, std::string, int>;

  Term term_ = 0;
  std::int64_t sequence_ = 0;
  std::vector<protocol::AppRoute> apps_;
  std::map<SlotKey, protocol::SlotRoute> slots_;  // None is empty.
};

}  // namespace muster::gateway
