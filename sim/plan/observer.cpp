#include "plansim/observer.h"

#include <algorithm>

#include "core/status.h"

namespace muster::sim {
namespace {

struct Process {
  ReplicaId id;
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

// By the names of their ranks. The runners are asked, and not the controller.
std::map<std::string, Process> ReadyProcesses(const World& world) {
  std::map<std::string, Process> processes;
  for (const auto& [epoch, reservation] : world.engine.reservations()) {
    for (const EngineModel::Member& member : reservation.members) {
      const protocol::Report& report = member.runner->report();
      if (report.phase != protocol::Phase::kReady) continue;
      const protocol::Orders& orders = *member.runner->orders();
      processes[NameOf(orders.identity.app, orders.launch.deployment, orders.identity.rank)] = {
          orders.identity.replica, member.seat.node, report.applied->tuning};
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

// Of each deployment that is to have replicas, whether it has one in the routes.
std::map<std::string, bool> Routed(const World& world) {
  std::map<std::string, bool> routed;
  for (const auto& [name, app] : world.controller->state().apps) {
    for (const auto& [row, deployment] : app.deployments) {
      if (deployment.WantedReplicas() == 0) continue;
      routed[name + "/" + deployment.record.target.launch.deployment] = std::ranges::any_of(
          deployment.slots, [](const auto& slot) { return !slot.second.route.endpoints.empty(); });
    }
  }
  return routed;
}

void Compare(const std::map<std::string, Process>& before,
             const std::map<std::string, Process>& after, Account& account) {
  for (const auto& [name, old] : before) {
    if (!after.contains(name)) {
      Note(account, name, "stopped", old.node, "");
    } else if (const Process& now = after.at(name); now.id != old.id) {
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
  Account account{.spare_cpus = scheduler::AmountOf(plan.spare, "CPU")};
  for (const plan::Change& change : plan.changes) {
    if (change.action == kGap) account.gaps.insert(change.app + "/" + change.deployment);
    for (const plan::Replica& replica : change.replicas) {
      const std::string name = NameOf(change.app, change.deployment, replica.rank);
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
  const std::map<std::string, Process> before = ReadyProcesses(world);
  const std::int64_t booked = CpusBooked(world);
  const Time limit = world.universe.now() + 2h;
  Facts served;
  do {
    Expect(world.universe.now() < limit, "the service does not go quiet");
    account.spare_cpus = std::max(account.spare_cpus, CpusBooked(world) - booked);
    for (const auto& [deployment, routed] : Routed(world)) {
      if (routed) served.insert(deployment);
      if (!routed && served.contains(deployment)) account.gaps.insert(deployment);
    }
  } while (world.universe.RunNext());
  Compare(before, ReadyProcesses(world), account);
  NoteWaiting(world, account);
  return account;
}

}  // namespace muster::sim
