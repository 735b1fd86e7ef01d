// A service in the simulator's world, with no faults but those that a test brings about. The
// referee judges every story as well.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "servicesim/configs.h"
#include "servicesim/world.h"

namespace muster::service::model {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using testing::ElementsAre;
using testing::HasSubstr;

class Story : public testing::Test {
 protected:
  // Deploys `config`, and lets the first cluster, "c1", get ready.
  void Begin() {
    Deploy();
    Pass(5s);
  }
  void Deploy() { world.Deploy(config); }
  void Upgrade(int version, Flaw flaw = Flaw::kNone) {
    config.cluster = ClusterOf(version, flaw);
    Deploy();
  }
  void Pass(Duration length) { world.RunFor(length); }

  // Returns how long it took, to the millisecond for the first minute.
  template <typename Predicate>
  Duration PassUntil(Predicate reached) {
    Duration passed{};
    while (!reached() && passed < 3h) {
      const Duration step = passed < 1min ? 1ms : 100ms;
      Pass(step);
      passed += step;
    }
    EXPECT_TRUE(reached());
    return passed;
  }

  ClusterModel& Cluster(const ClusterId& id) { return *world.clusters.at(id); }
  [[nodiscard]] int Made() const { return world.ids_drawn; }
  [[nodiscard]] const protocol::Split& Split() const { return world.gateway.split(); }
  [[nodiscard]] const Switch& LastSwitch() const { return world.record.fleet.switches.back(); }

  [[nodiscard]] std::vector<ClusterId> Existing() const {
    std::vector<ClusterId> ids;
    ids.reserve(world.clusters.size());
    for (const auto& [id, cluster] : world.clusters) ids.push_back(id);
    return ids;
  }

  [[nodiscard]] Condition ConditionOf(const std::string& type) const {
    const Overview overview = world.Describe();
    return *std::ranges::find(overview.conditions, type, &Condition::type);
  }

  [[nodiscard]] std::vector<HealthTimer> Timers() const {
    return world.Describe().clusters.at(0).timers;
  }

  World world{1, nullptr};
  ConfigChange config{.apps = {AppOf("a", 4)}, .cluster = ClusterOf(1)};
};

}  // namespace muster::service::model
