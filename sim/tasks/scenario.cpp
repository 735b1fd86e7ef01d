#include "task_sim/scenario.h"

#include <array>
#include <vector>

#include <fmt/format.h>

#include "task_sim/world.h"

namespace muster::task_sim {
namespace {

using tasks::Find;

constexpr auto kNodeNames = std::to_array<const char*>({"a", "b", "c", "d"});
constexpr auto kStrategies =
    std::to_array<const char*>({"PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"});
constexpr int kMoves = 60;

class Scenario {
 public:
  Scenario(std::uint64_t seed, std::ostream* trace)
      : world_(seed, trace), universe_(world_.universe) {}

  ProbeCounts Run() {
    for (int i = universe_.Between(1, 4); i > 0; --i) AddNode(kNodeNames.at(i - 1));
    if (universe_.Happens(0.15)) world_.engine.broken_nodes.insert("a");
    universe_.faults = {.crash = universe_.Happens(0.6) ? 0.015 : 0,
                        .late_message = universe_.Happens(0.5) ? 0.1 : 0};
    world_.controller.downtime = universe_.Between(1ms, 1500ms);
    for (int move = 0; move < kMoves; ++move) {
      Work();
      if (universe_.Happens(0.4)) Harm();
      universe_.RunFor(universe_.Between(0ms, 400ms));
    }
    universe_.faults = {};
    calm_ = true;
    universe_.RunFor(30s);
    world_.referee.CheckSettled();
    EndEverything();
    world_.referee.CheckEmpty();
    return world_.probes;
  }

 private:
  void AddNode(const NodeName& name) {
    spec::Node node{.name = name, .labels = {{"zone", universe_.Happens(0.5) ? "x" : "y"}}};
    if (const int cpus = universe_.Between(0, 4))
      node.resources["CPU"] = cpus * spec::kResourceUnit;
    if (universe_.Happens(0.4)) node.resources["GPU"] = 2 * spec::kResourceUnit;
    world_.engine.AddNode(node);
  }

  std::string Strategy() {
    const char* node = universe_.OneOf(kNodeNames);
    const int kind = universe_.Between(0, 9);
    if (kind == 0) return R"("SPREAD")";
    if (kind <= 2) {
      return fmt::format(R"({{"node_affinity": {{"node_id": "{}", "soft": {}}}}})", node,
                         kind == 1);
    }
    if (kind == 3) return R"({"node_labels": {"soft": {"zone": {"in": ["y"]}}}})";
    if (kind > 6 || groups_.empty()) return R"("DEFAULT")";
    return fmt::format(R"({{"placement_group": {{"id": "{}", "bundle_index": {}}}}})",
                       universe_.Happens(0.7) ? groups_.back() : universe_.OneOf(groups_),
                       universe_.Between(-1, 0));
  }

  std::string Options(std::vector<std::string> keys = {}) {
    keys.push_back(R"("scheduling_strategy": )" + Strategy());
    if (universe_.Happens(0.3)) keys.push_back(fmt::format(R"("num_cpus": {})", Upto(2)));
    if (universe_.Happens(0.15)) keys.emplace_back(R"("num_gpus": 1)");
    if (universe_.Happens(0.1)) keys.emplace_back(R"("retry_placement": "any")");
    if (universe_.Happens(0.3)) {
      keys.emplace_back(R"("label_selector": {"zone": "x"})");
      if (universe_.Happens(0.7))
        keys.emplace_back(R"("fallback_strategy": [{"label_selector": {}}])");
    }
    return fmt::format("{{{}}}", fmt::join(keys, ", "));
  }

  int Upto(int most) { return universe_.Between(0, most); }
  const char* Lifetime() { return universe_.Happens(0.3) ? R"("detached")" : "null"; }

  // A task runs for a while, and is tried again if its lease ends first.
  void Submit(DriverModel& driver) {
    driver.on_lease = [this, &driver](protocol::LeaseId id) {
      const LeaseView lease = driver.leases.at(id);
      if (lease.ended) {
        driver.Release(id);
        if (lease.granted && !calm_) driver.Ask(lease.ask.options, lease.ended->avoid);
      } else if (universe_.Happens(0.85)) {
        universe_.After(universe_.Between(0ms, 2500ms), [this, &driver, id] {
          driver.Release(id, universe_.Happens(0.1), universe_.Happens(0.05));
        });
      }
    };
    const std::string options = Options();
    for (int i = Upto(2); i >= 0; --i) {
      const protocol::LeaseId id = driver.Ask(options);
      if (universe_.Happens(0.2))
        universe_.After(Duration(Upto(6)), [&, id] { driver.Release(id); });
    }
  }

  // A script, or a worker that is running something.
  DriverModel& SomeDriver() {
    std::vector<DriverModel*> scripts;
    std::vector<Epoch> workers;
    for (DriverModel& driver : world_.drivers) {
      if (!driver.active() || driver.leaving) continue;
      if (driver.worker() == 0) scripts.push_back(&driver);
      for (const auto& [id, lease] : driver.leases) {
        if (lease.granted && !lease.broken) workers.push_back(lease.granted->worker.id);
      }
      for (const auto& [id, actor] : driver.actors) {
        const Booking* booking =
            actor.worker ? Find(world_.engine.bookings, actor.worker->id) : nullptr;
        if (booking != nullptr && booking->Running()) workers.push_back(actor.worker->id);
      }
    }
    if (!workers.empty() && universe_.Happens(0.3))
      return world_.DriverIn(universe_.OneOf(workers));
    if (scripts.empty() || universe_.Happens(0.05)) return world_.AddScript("shared");
    return *universe_.OneOf(scripts);
  }

  void Work() {
    DriverModel& driver = SomeDriver();
    const int kind = Upto(19);
    if (kind < 12) {
      Submit(driver);
      if (driver.worker() != 0 && world_.engine.bookings.at(driver.worker()).brief.actor.empty()) {
        driver.SetState({.blocked = true, .pinned = universe_.Happens(0.2)});
        universe_.After(universe_.Between(0ms, 2000ms), [&driver] { driver.SetState({}); });
      }
    } else if (kind < 16) {
      std::vector keys{
          fmt::format(R"("max_restarts": {}, "lifetime": {})", Upto(3) - 1, Lifetime())};
      if (universe_.Happens(0.3)) keys.emplace_back(R"("name": "one", "get_if_exists": true)");
      actors_.push_back(driver.CreateActor(Options(keys), universe_.Happens(0.8) ? "class" : ""));
    } else if (kind < 18) {
      const std::vector<std::string> bundles(
          1 + Upto(2), universe_.Happens(0.2) ? R"({"CPU": 1, "GPU": 1})" : R"({"CPU": 1})");
      groups_.push_back(driver.CreateGroup(
          fmt::format(R"({{"bundles": [{}], "strategy": "{}", "lifetime": {}}})",
                      fmt::join(bundles, ", "), universe_.OneOf(kStrategies), Lifetime())));
    } else if (kind == 18 && !actors_.empty()) {
      protocol::KillActor kill{universe_.OneOf(actors_), "it was killed", std::nullopt};
      if (universe_.Happens(0.5)) kill.incarnation = Upto(1);
      driver.Say(kill);
    } else if (!groups_.empty()) {
      driver.Say(protocol::RemoveGroup{universe_.OneOf(groups_)});
    }
  }

  void Harm() {
    EngineModel& engine = world_.engine;
    const NodeName node = universe_.OneOf(kNodeNames);
    const int kind = Upto(19);
    if (kind < 11 && !engine.bookings.empty()) {
      const auto& [epoch, booking] = universe_.OneOf(engine.bookings);
      if (booking.request.room_only) return;
      kind == 0 ? engine.KillRunner(epoch) : engine.KillProcess(epoch);
    } else if (kind < 14) {
      engine.nodes.contains(node) ? engine.RemoveNode(node) : AddNode(node);
    } else if (kind < 16 && engine.nodes.contains(node)) {
      const auto deadline = universe_.now() + universe_.Between(0ms, 1000ms);
      engine.Drain(node, universe_.Happens(0.7) ? std::optional(deadline) : std::nullopt);
      universe_.After(universe_.Between(0ms, 3000ms), [&engine, node] { engine.Undrain(node); });
    } else if (kind < 18) {
      world_.controller.Crash();
    } else if (DriverModel& driver = SomeDriver(); driver.worker() == 0) {
      kind == 18 ? driver.Die() : driver.Say(protocol::Leave{});
    }
  }

  void EndEverything() {
    universe_.faults.crash = universe_.Happens(0.5) ? 0.03 : 0;
    if (universe_.Happens(0.3)) {
      world_.referee.OnSuspension();
      world_.controller.Suspend(true);
    } else {
      for (DriverModel& driver : world_.drivers) {
        if (driver.worker() == 0) driver.Die();
      }
      universe_.RunFor(30s);
      EndWhatIsDetached();
    }
    universe_.RunFor(30s);
    universe_.faults = {};
    universe_.RunFor(30s);
  }

  void EndWhatIsDetached() {
    universe_.faults = {};
    universe_.RunFor(10s);
    const tasks::State& state = world_.controller.state();
    if (state.actors.size() > state.dead_actors.size()) world_.Reach(Probe::kActorOutlivedCreator);
    DriverModel& cleaner = world_.AddScript();
    for (const auto& [id, actor] : state.actors) {
      if (actor.record.options.detached) cleaner.Say(protocol::KillActor{id, "done", std::nullopt});
    }
    for (const auto& [id, group] : state.groups) {
      if (group.record.options.detached) cleaner.Say(protocol::RemoveGroup{id});
    }
    cleaner.Die();
  }

  World world_;
  Universe& universe_;
  std::vector<protocol::ActorId> actors_;
  std::vector<protocol::GroupId> groups_;
  bool calm_ = false;
};

}  // namespace

ProbeCounts RunScenario(std::uint64_t seed, std::ostream* trace) {
  return Scenario(seed, trace).Run();
}

}  // namespace muster::task_sim
