#include "sim/narration.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/word.h"

namespace muster::sim {
namespace {

using fmt::format;

std::string Tell(const protocol::ReservationWaiting& e) {
  return format("that {} waits for {}: {}", e.epoch, Word(e.relief), e.reason);
}
std::string Tell(const protocol::ReservationHeld& e) {
  return format("that {} is held on {}", e.epoch, fmt::join(e.nodes, " "));
}
std::string Tell(const protocol::ReservationLost& e) {
  return format("that {}.{} is lost", e.epoch, e.member);
}
std::string Tell(const protocol::ReservationGone& e) { return format("that {} is gone", e.epoch); }
std::string Tell(const protocol::RunnerReported& e) {
  return format("that {}.{} is {}{}{}", e.epoch, e.member, Word(e.report.phase),
                e.report.rejected ? ", and refused its settings" : "",
                e.reconnected ? " (new connection)" : "");
}
std::string Tell(const protocol::NodesDraining& e) {
  return format("that {} drain", Count(e.drains.size(), "node"));
}

std::string Tell(const protocol::Target& target) { return format("revision {}", target.revision); }
std::string Tell(const protocol::EngineEvent& event) {
  return std::visit([](const auto& alternative) { return Tell(alternative); }, event);
}
std::string Tell(const core::GatewayConnected& e) { return format("{} connect", e.gateway); }
std::string Tell(const core::GatewayConfirmed& e) {
  return format("{} confirm routes {}.{}, draining [{}]", e.gateway, e.routes.term,
                e.routes.sequence, fmt::join(e.routes.draining, " "));
}
std::string Tell(const core::GatewayLoad& e) {
  return format("{} report a load of {} on {}", e.gateway, e.report.mean, e.report.app);
}
std::string Tell(const core::GatewaysChanged& e) {
  return format("the gateways are now [{}]", fmt::join(e.gateways, " "));
}
std::string Tell(const core::Wake& /*unused*/) { return "its alarm"; }

std::string Tell(const core::ClusterRecord& record) {
  return format("epochs up to {}", record.epochs_reserved);
}
std::string Tell(const core::AppRecord& record) {
  std::string text = format("revision {}", record.intent.submission.revision);
  if (record.intent.import_epoch) text += format(", importing in {}", *record.intent.import_epoch);
  for (const auto& [row, deployment] : record.deployments) {
    text += format(", target {} of {}", core::ReplicasOf(deployment.target, deployment.sizing),
                   deployment.target.launch.code.import_path);
    if (const auto& good = deployment.last_good)
      text += ", last good " + good->launch.code.import_path;
    if (deployment.halted) text += ", halted";
    if (deployment.completed) text += ", completed";
    if (deployment.deleting) text += ", deleting";
  }
  return text;
}
std::string Tell(const core::SlotRecord& record) {
  std::vector<std::string> gangs;
  const auto add = [&](std::string_view role, const core::GangRecord& gang) {
    gangs.push_back(format("{} {} ({})", role, gang.epoch, gang.launch.code.import_path));
  };
  if (record.serving) add("serving", *record.serving);
  if (record.successor) add("successor", *record.successor);
  for (const core::GangRecord& gang : record.stopping) add("stopping", gang);
  return fmt::to_string(fmt::join(gangs, ", "));
}

std::string Tell(const core::Reserve& command) {
  return format("reserves {} to replace [{}]", command.request.epoch,
                fmt::join(command.request.replaces, " "));
}
std::string Tell(const core::SendOrders& command) {
  const protocol::Orders& orders = command.orders;
  if (orders.stop_within) return format("orders {}.{} to stop", command.epoch, command.member);
  if (orders.job == protocol::Job::kImport) return format("orders {} to import", command.epoch);
  const protocol::Standing& standing = orders.settings.standing;
  return format("orders {} to be {} rank {} of {} (node rank {}, local rank {}) with config {}",
                command.epoch, orders.identity.app, orders.identity.rank, standing.world_size,
                standing.node_rank, standing.local_rank,
                orders.settings.tuning.user_config.value_or("none"));
}
std::string Tell(const core::Release& command) { return format("releases {}", command.epoch); }
std::string Tell(const core::SendRoutes& command) {
  const protocol::RouteUpdate& update = command.update;
  std::string text = format("sends {} {} routes {}:", command.gateway,
                            update.complete ? "complete" : "changed", update.sequence);
  for (const auto& slot : update.slots)
    text += format(" {}/{}={}", slot.app, slot.slot, slot.epoch);
  return text;
}
std::string Tell(const protocol::Event& event) {
  return format("announces {}: {}", event.kind, event.message);
}

constexpr auto kTell = [](const auto& alternative) { return Tell(alternative); };

}  // namespace

std::string Narrate(const core::Input& input) { return std::visit(kTell, input); }

std::string Narrate(const core::Write& write) {
  return format("{}: {}", write.key, write.record ? std::visit(kTell, *write.record) : "deleted");
}

std::string Narrate(const core::Command& command) { return std::visit(kTell, command); }

}  // namespace muster::sim
