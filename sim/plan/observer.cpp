#include "plansim/observer.h"

#include <algorithm>
#include <functional>
#include <map>

#include "core/status.h"

namespace muster::sim {
namespace {

struct Process {
  Epoch epoch = 0;
  NodeName node;
  spec::Tuning tuning;
};

std::string NameOf(const std::string& app, const std::string& deployment, int rank) {
  return fmt::format("{}/{} {}", app, deployment, rank);
}

void Note(Account& account, const std::string& name, std::string_view fate, const NodeName& from,
          const NodeName& to) {
  account.fates.insert(fmt::format("{} {}", name, fate));
  account.nodes.insert(fmt::format("{} from '{}' to '{}'", name, from, to));
}

using Processes = std::map<std::string, Process>;  // By the names of their ranks.

template <typename Visit>
void ForEachDeployment(const World& world, Visit visit) {
  for (const auto& [name, app] : world.controller->state().apps) {
    for (const auto& [row, deployment] : app.deployments) {
      visit(name + "/" + deployment.record.target.launch.deployment, deployment);
    }
  }
}

// In the midst of a change, only the controller knows which of two ready processes has a rank.
Processes Holders(const World& world) {
  Processes processes;
  ForEachDeployment(world, [&](const std::string& name, const core::Deployment& deployment) {
    for (const auto& [ranks, slot] : deployment.slots) {
      if (!slot.serving) continue;
      for (int rank = ranks.first; const core::Member& member : slot.serving->members) {
        processes[fmt::format("{} {}", name, rank++)] = {slot.serving->epoch(), member.seat.node,
                                                         slot.serving->record.tuning};
      }
    }
  });
  return processes;
}

// The runners are asked, and not the controller.
Processes ReadyProcesses(const World& world) {
  Processes processes;
  for (const auto& [epoch, reservation] : world.engine.reservations()) {
    for (const EngineModel::Member& member : reservation.members) {
      const protocol::Report& report = member.runner->report();
      if (report.phase != protocol::Phase::kReady) continue;
      const protocol::Orders& orders = *member.runner->orders();
      processes[NameOf(orders.identity.app, orders.launch.deployment, orders.identity.rank)] = {
          epoch, member.seat.node, report.applied->tuning};
    }
  }
  return processes;
}

std::int64_t CpusBooked(const World& world) {
  std::int64_t booked = 0;
  for (const auto& [epoch, reservation] : world.engine.reservations()) {
    for (const scheduler::Share& share : reservation.shares) {
      if (!world.engine.nodes().at(share.node).draining) {
        booked += scheduler::AmountOf(share.resources, "CPU");
      }
    }
  }
  return booked;
}

// Follows the routes and the room from step to step.
class Watcher {
 public:
  Watcher(const World& world, Account& account)
      : world_(world), account_(account), booked_(CpusBooked(world)) {}

  void Look() {
    account_.spare_cpus = std::max(account_.spare_cpus, CpusBooked(world_) - booked_);
    ForEachDeployment(world_, std::bind_front(&Watcher::LookAt, this));
  }

  // What is gone in the end has stopped, and left no gap.
  void Finish() {
    Facts left;
    ForEachDeployment(world_, [&](const std::string& name, const core::Deployment& deployment) {
      if (deployment.WantedReplicas() > 0) left.insert(name);
    });
    std::erase_if(account_.gaps, [&](const std::string& name) { return !left.contains(name); });
  }

 private:
  void LookAt(const std::string& name, const core::Deployment& deployment) {
    bool any_routed = false;
    for (const auto& [ranks, slot] : deployment.slots) {
      const bool routed = !slot.route.endpoints.empty();
      any_routed = any_routed || routed;
      Follow(fmt::format("{} {}", name, ranks.first), slot.serving.has_value(), account_.emptied);
      if (slot.successor && slot.successor->waiting) account_.ran_short = true;
    }
    if (deployment.WantedReplicas() > 0) Follow(name, any_routed, account_.gaps);
  }

  void Follow(const std::string& name, bool served, Facts& lapses) {
    if (served) once_served_.insert(name);
    if (!served && once_served_.contains(name)) lapses.insert(name);
  }

  const World& world_;
  Account& account_;
  std::int64_t booked_;
  Facts once_served_;
};

void Compare(const Processes& before, const Processes& after, Account& account) {
  for (const auto& [name, old] : before) {
    if (!after.contains(name)) {
      Note(account, name, "stopped", old.node, "");
    } else if (const Process& now = after.at(name); now.epoch != old.epoch) {
      Note(account, name, "replaced", old.node, now.node);
    } else if (now.tuning != old.tuning) {
      Note(account, name, "reconfigured", old.node, now.node);
    }
  }
  for (const auto& [name, now] : after) {
    if (!before.contains(name)) Note(account, name, "started", "", now.node);
  }
}

void NoteWaiting(const World& world, Account& account) {
  for (const auto& app : core::StatusOf(world.controller->state(), world.universe.now()).apps) {
    for (const protocol::DeploymentStatus& deployment : app.deployments) {
      for (const protocol::ReplicaStatus& replica : deployment.replicas) {
        if (!replica.node.empty()) continue;
        account.fates.insert(
            NameOf(app.submission.config.name, deployment.target.launch.deployment, replica.rank) +
            " waits");
      }
    }
  }
}

}  // namespace

Account AccountOf(const plan::Plan& plan) {
  using enum plan::Action;
  static const std::map<plan::Action, std::string_view> kFates = {{kStart, "started"},
                                                                  {kStop, "stopped"},
                                                                  {kRestart, "replaced"},
                                                                  {kMove, "replaced"},
                                                                  {kReconfigure, "reconfigured"}};
  Account account{.spare_cpus = scheduler::AmountOf(plan.spare, "CPU"),
                  .ran_short = plan.ran_short};
  for (const plan::Change& change : plan.changes) {
    if (change.action == kGap) account.gaps.insert(change.app + "/" + change.deployment);
    for (const plan::Replica& replica : change.replicas) {
      const std::string name = NameOf(change.app, change.deployment, replica.rank);
      if (change.stops_first) account.emptied.insert(name);
      if (change.action != kWait) {
        Note(account, name, kFates.at(change.action), replica.from, replica.to);
      } else if (change.reason.starts_with("needs")) {
        account.fates.insert(name + " waits");
      }
    }
  }
  return account;
}

Account Observe(World& world) {
  Account account;
  const Processes before = Holders(world);
  const Time limit = world.universe.now() + 2h;
  Watcher watcher(world, account);
  do {
    Expect(world.universe.now() < limit, "the service does not go quiet");
    watcher.Look();
  } while (world.universe.RunNext());
  watcher.Finish();
  Compare(before, ReadyProcesses(world), account);
  std::erase_if(account.emptied, [&](const std::string& rank) {
    return !account.fates.contains(rank + " replaced");
  });
  NoteWaiting(world, account);
  return account;
}

}  // namespace muster::sim
