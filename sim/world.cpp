#include "sim/world.h"

#include <algorithm>

#include "core/status.h"

namespace muster::sim {

World::World(std::uint64_t seed, int gateway_count, std::ostream* trace) : universe(seed, trace) {
  for (int number = 1; number <= gateway_count; ++number) {
    gateways.emplace_back(universe, referee, fmt::format("g{}", number));
  }
  StartController();
}

void World::StartController() {
  replacing_ = false;
  controller = std::make_shared<ControllerModel>(*this);
  started_.push_back(controller);
  controller->Start();
  controller->Tell(target);
}

void World::Replace(const ControllerModel& gone) {
  if (&gone != controller.get() || std::exchange(replacing_, true)) return;
  const Duration downtime = universe.Between(5ms, universe.Happens(0.2) ? 5s : 50ms);
  universe.After(downtime, [this] { StartController(); });
}

void World::Deploy(const AppModel& app) { DeployTogether({app}); }

void World::DeployTogether(const std::vector<AppModel>& some) {
  for (const AppModel& app : some) {
    if (universe.tracing()) universe.Trace("the user deploys {}", Describe(app));
    apps.insert_or_assign(app.name, app);
    Revise(app.name);
  }
  controller->Tell(target);
}

void World::Delete(const std::string& app) {
  universe.Trace("the user deletes {}", app);
  apps.erase(app);
  Revise(app);
  controller->Tell(target);
}

void World::Revise(const std::string& app) {
  ++target.revision;
  std::erase_if(target.apps, [&](const auto& submitted) { return submitted.config.name == app; });
  const bool deployed = apps.contains(app);
  if (deployed) target.apps.push_back(SubmissionOf(apps.at(app), target.revision));
  referee.OnEdit(app, target.revision, deployed && apps.at(app).exclusive);
}

void World::SetCapacity(std::optional<double> capacity) {
  universe.Trace("the capacity is set to {}", capacity.value_or(100));
  target.capacity = capacity;
  ++target.revision;
  controller->Tell(target);
}

void World::SetLoad(const std::string& app, int requests) {
  universe.Trace("{} has {} ongoing requests", app, requests);
  loads[app] = requests;
  const int share = requests / static_cast<int>(gateways.size());
  for (GatewayModel& gateway : gateways) {
    const int given = &gateway == &gateways.back() ? requests : share;
    gateway.SetLoad({app, ""}, given);
    requests -= given;
  }
}

void World::SetSuspended(bool suspended) {
  universe.Trace("the service is {}", suspended ? "suspended" : "resumed");
  target.suspended = suspended;
  referee.OnSuspension();
  controller->Tell(target);
}

void World::Reboot() {
  universe.Trace("the machine reboots");
  for (const auto& started : started_) {
    if (const auto running = started.lock()) running->Crash();
  }
  for (GatewayModel& gateway : gateways) gateway.Crash(50ms, true);
  engine.KillRunners(std::nullopt, "the machine was rebooted");
}

void World::LoseRecord(const core::SlotId& slot) {
  universe.Trace("the record of {} slot {} is lost", slot.app, slot.ranks.first);
  controller->Crash();
  referee.OnRecordLost(slot);
  store.records.erase(core::SlotKey(slot));
}

GatewayModel& World::Gateway(const core::GatewayName& name) {
  return *std::ranges::find(gateways, name, &GatewayModel::name);
}

protocol::AppStatus World::StatusOf(const std::string& app) const {
  for (protocol::AppStatus& status : core::StatusOf(controller->state(), universe.now()).apps) {
    if (status.submission.config.name == app) return std::move(status);
  }
  throw Violation(fmt::format("the status lacks the application {}", app));
}

}  // namespace muster::sim
