#include "core/request.h"

#include <algorithm>

#include <fmt/core.h>

namespace muster::core {
namespace {

std::vector<protocol::Bundle> BundlesOf(const spec::Launch& launch) {
  const spec::Placement& placement = launch.placement;
  std::vector<protocol::Bundle> bundles;
  for (int member = 0; member < launch.GangSize(); ++member) {
    if (placement.bundles.empty()) bundles.push_back({launch.resources, {}, member});
    for (std::size_t index = 0; index < placement.bundles.size(); ++index) {
      bundles.push_back({placement.bundles[index], {}, member});
      if (placement.bundle_selectors.empty()) continue;
      bundles.back().selector = placement.bundle_selectors[index];
    }
  }
  return bundles;
}

// A fallback stands in for the label selector, and never for the accelerator type.
std::vector<spec::Selector> TiersOf(const spec::Placement& placement) {
  std::vector<spec::Selector> tiers{placement.label_selector};
  tiers.insert(tiers.end(), placement.fallbacks.begin(), placement.fallbacks.end());
  if (!placement.accelerator_type.empty()) {
    for (spec::Selector& tier : tiers) {
      tier.push_back({std::string(spec::kAcceleratorLabel), {placement.accelerator_type}});
    }
  }
  if (tiers.front().empty()) tiers.clear();
  return tiers;
}

// The reasons that other requests wait for may name it.
std::string GroupOf(const Scope& scope) {
  return fmt::format("application '{}{}'", scope.app.name(),
                     scope.row == kIngress ? "" : scope.row);
}

NodeName NodeToAvoid(const Deployment& deployment, const Slot& slot) {
  const bool avoids = deployment.Wanted()->policy.retry_placement != spec::RetryPlacement::kAny;
  const std::optional<Failure>& failure = slot.troubles.latest;
  return avoids && failure && failure->fault != Fault::kStart ? failure->node : "";
}

// An update, a move, a restart, or waking from zero.
bool Restores(const Deployment& deployment, const Slot& slot) {
  const bool wakes = deployment.record.by_autoscaler && slot.ranks.first == 0;
  return wakes || slot.troubles.latest ||
         std::ranges::any_of(deployment.Forerunners(slot), &Gang::Held);
}

}  // namespace

protocol::ReservationRequest RequestFor(const Scope& scope, const Slot& slot) {
  const spec::Launch& launch = slot.successor->record.launch;
  protocol::ReservationRequest request{
      .epoch = slot.successor->epoch(),
      .bundles = BundlesOf(launch),
      .group = GroupOf(scope),
      .max_per_node = launch.max_replicas_per_node,
      .strategy = launch.gang ? launch.gang->strategy : launch.placement.strategy,
      .tiers = TiersOf(launch.placement),
      .avoid = NodeToAvoid(scope.deployment, slot),
      .rendezvous = launch.gang.has_value(),
      .restores = Restores(scope.deployment, slot),
      .replaced_are_stopping = scope.deployment.Servers(slot).empty(),
      .worker_group = launch.placement.worker_group,
      .code = spec::DigestsOf(launch.code),
      .moves = true,
      .needs_sdk = launch.command.empty() || launch.code.setup.packages.has_value(),

  };
  for (const Gang* other : scope.deployment.Forerunners(slot)) {
    request.replaces.push_back(other->epoch());
  }
  return request;
}

}  // namespace muster::core
