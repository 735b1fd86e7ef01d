// Tells a short story of one deployment in the simulator's world. Its referee checks the promises
// throughout; stories pin down the policies that it leaves open.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "sim/settled.h"
#include "sim/world.h"

namespace muster::sim {

class Story : public testing::Test {
 protected:
  void Given(std::initializer_list<int> node_cpus, const AppModel& app) {
    for (char name = 'a'; const int cpus : node_cpus) world.engine.AddNode({name++}, cpus);
    world.Deploy(app);
    Settle();
  }

  // Runs until it is quiet, and notes what an onlooker would see on the way.
  void Settle() {
    fewest_routed = 1000;
    states.clear();
    Look();
    for (int step = 0; world.universe.RunNext(); ++step) {
      ASSERT_LT(step, 10'000) << "it does not go quiet";
      Look();
    }
    ExpectSettled(world);
  }

  void Look() {
    fewest_routed = std::min(fewest_routed, world.gateways.front().table().size());
    if (!world.controller->state().apps.contains("app")) return;
    for (const auto& deployment : world.StatusOf("app").deployments) {
      const std::string state = protocol::RayName(deployment.state);
      if (states.empty() || states.back() != state) states.push_back(state);
    }
  }

  // Such as "0@a 1@b", with a star on those that run another version than the target.
  std::string Serving() {
    std::string text;
    const protocol::AppStatus status = world.StatusOf("app");
    for (const auto& replica : status.deployments.front().replicas) {
      if (replica.state == protocol::ReplicaState::kStarting) continue;
      text += fmt::format("{}{}@{}{}", text.empty() ? "" : " ", replica.rank, replica.node,
                          replica.outdated ? "*" : "");
    }
    return text;
  }

  std::string Message() { return world.StatusOf("app").deployments.front().message; }

  std::ptrdiff_t Announced(std::string_view kind) {
    return std::ranges::count(world.referee.events(), kind, &protocol::Event::kind);
  }

  std::int64_t Reached(Probe probe) { return world.universe.probes[static_cast<int>(probe)]; }

  World world{1, 1, nullptr};
  std::size_t fewest_routed = 0;
  std::vector<std::string> states;
};

}  // namespace muster::sim
