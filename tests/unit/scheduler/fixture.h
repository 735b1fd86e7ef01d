// Short ways to write requests, and to read what the scheduler made of them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "protocol/wording.h"
#include "scheduler/scheduler.h"

namespace muster::scheduler {

inline spec::Resources Of(const std::map<std::string, double>& amounts) {
  spec::Resources resources;
  for (const auto& [name, amount] : amounts) {
    resources[name] = static_cast<std::int64_t>(amount * spec::kResourceUnit);
  }
  return resources;
}
inline spec::Resources Cpus(double count) { return Of({{"CPU", count}}); }
inline spec::Resources Gpus(double count) { return Of({{"GPU", count}}); }

// One bundle a member.
inline std::vector<protocol::Bundle> Members(const std::vector<spec::Resources>& members) {
  std::vector<protocol::Bundle> bundles;
  bundles.reserve(members.size());
  for (const auto& resources : members) {
    bundles.push_back({.resources = resources, .member = static_cast<int>(bundles.size())});
  }
  return bundles;
}
inline std::vector<protocol::Bundle> Each(int members, const spec::Resources& resources) {
  return Members(std::vector(members, resources));
}

class SchedulerTest : public testing::Test {
 protected:
  void Nodes(const std::vector<Node>& nodes) { scheduler.Load(nodes, {}); }

  // Where it went, as "a b:0,1", or why it waits.
  std::string Ask(const protocol::ReservationRequest& request) {
    scheduler.Reserve(request);
    Granted();
    relief = reliefs[request.epoch];
    return fates[request.epoch];
  }

  std::vector<Epoch> Release(Epoch epoch) {
    scheduler.Release(epoch);
    return Granted();
  }

  std::vector<Epoch> Granted() {
    const Decisions decisions = scheduler.Decide();
    for (const protocol::ReservationWaiting& waiting : decisions.waiting) {
      fates[waiting.epoch] = protocol::WithCure(waiting.reason, waiting.cure);
      reliefs[waiting.epoch] = waiting.relief;
    }
    std::vector<Epoch> epochs;
    for (const auto& [epoch, shares] : decisions.granted) {
      epochs.push_back(epoch);
      std::string& text = fates[epoch] = "";
      for (const Share& share : shares) {
        text += (text.empty() ? "" : " ") + share.node;
        const char* mark = ":";
        for (const int gpu : share.gpus) text += std::exchange(mark, ",") + std::to_string(gpu);
      }
    }
    return epochs;
  }

  Scheduler scheduler;
  std::map<Epoch, std::string> fates;
  std::map<Epoch, protocol::Relief> reliefs;
  std::optional<protocol::Relief> relief;  // Of the latest request.
};

}  // namespace muster::scheduler
