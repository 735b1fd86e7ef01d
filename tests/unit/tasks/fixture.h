// The real broker and scheduler in the simulator's world, with no fault but those a test makes.
#pragma once

#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "task_sim/world.h"

namespace muster::task_sim {

using protocol::ActorState;
using protocol::Ending;
using protocol::LeaseId;
using testing::HasSubstr;

class Cluster : public testing::Test {
 protected:
  void Settle(Duration time = 5s) { world.universe.RunFor(time); }

  void AddNode(const NodeName& name, int cpus = 1, spec::Labels labels = {}, int gpus = 0) {
    spec::Node node{.name = name, .labels = std::move(labels)};
    if (cpus > 0) node.resources["CPU"] = cpus * spec::kResourceUnit;
    if (gpus > 0) node.resources["GPU"] = gpus * spec::kResourceUnit;
    engine.AddNode(node);
  }

  LeaseId Ask(const std::string& options = "{}", const NodeName& avoid = {}) {
    const LeaseId lease = driver.Ask(options, avoid);
    Settle();
    return lease;
  }

  void Release(LeaseId lease) {
    driver.Release(lease);
    Settle();
  }

  static std::string On(const NodeName& node, bool soft = false, const std::string& more = "") {
    return fmt::format(
        R"({{"scheduling_strategy": {{"node_affinity": {{"node_id": "{}", "soft": {}}}}}{}}})",
        node, soft, more);
  }

  // Empty unless it is granted.
  NodeName NodeOf(LeaseId lease) { return AddressOf(lease).node; }
  Epoch WorkerOf(LeaseId lease) { return AddressOf(lease).id; }
  protocol::Wait WaitOf(LeaseId lease) { return driver.leases.at(lease).wait.value(); }
  protocol::LeaseEnded EndOf(LeaseId lease) { return driver.leases.at(lease).ended.value(); }

  // Asks for the next attempt of a task whose lease has ended, as a driver does.
  LeaseId Retry(LeaseId lease) {
    Settle();
    const std::string options = driver.leases.at(lease).ask.options;
    const NodeName avoid = EndOf(lease).avoid;
    driver.Release(lease);
    return Ask(options, avoid);
  }

  LeaseId CrashAndRetry(LeaseId lease) {
    engine.KillProcess(WorkerOf(lease));
    return Retry(lease);
  }

  double FreeCpus() {
    driver.Say(protocol::List{});
    Settle();
    double free = 0;
    for (protocol::NodeListing node : driver.answer.value().nodes) free += node.available["CPU"];
    return free;
  }

  void RestartController() {
    world.controller.Crash();
    Settle();
  }

  World world{1, nullptr};
  EngineModel& engine = world.engine;
  DriverModel& driver = world.AddScript("space");

 private:
  protocol::WorkerAddress AddressOf(LeaseId lease) {
    return driver.leases.at(lease).granted.value_or(protocol::LeaseGranted{}).worker;
  }
};

}  // namespace muster::task_sim
