// Where a deployment's replicas run: `ray_actor_options`, bundles and gangs.

#include <algorithm>

#include <fmt/core.h>

#include "spec/labels.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

constexpr std::size_t kMaxReservedBundles = 4096;
constexpr std::size_t kMaxFallbacks = 32;
constexpr std::size_t kMaxBundleSelectorBytes = std::size_t{1} << 20;

void ReadCustomResources(const Field& field, Resources& resources) {
  field.ForEachEntry([&](const Field& entry) {
    const std::string& name = entry.value().key;
    if (name == "CPU" || name == "GPU" || name == "memory") {
      entry.Error("is not a custom resource; use 'num_cpus', 'num_gpus' or 'memory'");
    } else {
      Amount(resources, name)(entry);
    }
  });
}

void ReadFallbacks(const Field& field, std::vector<Selector>& fallbacks) {
  field.ForEachItem("a fallback", [&](const Field& item) {
    item.ReadKeys(
        {{"label_selector", With(ReadSelector, fallbacks.emplace_back()), Use::kRequired}});
  });
  if (fallbacks.size() > kMaxFallbacks) {
    field.Error(fmt::format("has more than {} entries", kMaxFallbacks));
  }
}

void ReadFailurePolicy(const Field& field) {
  if (field.value().text == "RESTART_REPLICA") {
    Refuse(field, "RESTART_REPLICA");
  } else if (field.value().text != "RESTART_GANG") {
    field.Expected("RESTART_GANG");
  }
}

void ReadGang(const Field& field, std::optional<GangConfig>& target) {
  GangConfig& gang = target.emplace();
  field.ReadKeys({
      {"gang_size", Integer(gang.size, 1, kMaxGangSize), Use::kRequired},
      {"gang_placement_strategy", AnyStrategy(gang.strategy)},
      {"runtime_failure_policy", ReadFailurePolicy},
      {"route_to", OneOf(gang.route_to, {{"all", RouteTo::kAll}, {"leader", RouteTo::kLeader}})},
  });
}

void CheckExclusions(const Field& options) {
  const auto exclude = [&](std::string_view key, std::string_view other, std::string_view cure) {
    if (const auto entry = options.FindSet(key); entry && options.FindSet(other)) {
      entry->Error(fmt::format("is not allowed when {} is provided; {}", other, cure));
    }
  };
  exclude("max_replicas_per_node", "gang_scheduling_config",
          "to keep members apart, set gang_placement_strategy to SPREAD or STRICT_SPREAD");
  exclude("placement_group_strategy", "gang_scheduling_config",
          "use gang_scheduling_config.gang_placement_strategy");
  exclude("max_replicas_per_node", "placement_group_bundles", "remove one of them");
}

void ReportMissingBundles(const Field& options, const Launch& launch) {
  const auto report = [&](std::string_view key) {
    if (const auto entry = options.Find(key)) entry->Error("needs 'placement_group_bundles'");
  };
  if (launch.placement.strategy != Strategy::kPack && !launch.gang) {
    report("placement_group_strategy");
  }
  if (!launch.placement.bundle_selectors.empty()) report("placement_group_bundle_label_selector");
}

void CheckReplicaFits(const Field& bundles, const Launch& launch) {
  const Resources& first = launch.placement.bundles.front();
  for (const auto& [name, needed] : launch.resources) {
    const std::int64_t held = first.contains(name) ? first.at(name) : 0;
    if (held >= needed) continue;
    bundles.Error(fmt::format(
        "has {} of {} in its first bundle, where the replica runs and needs {}; enlarge the "
        "bundle, or ask for less in 'ray_actor_options'",
        FormatAmount(held), Quote(name), FormatAmount(needed)));
  }
}

}  // namespace

Rule AnyStrategy(Strategy& target) {
  return OneOf(target, {{"PACK", Strategy::kPack},
                        {"SPREAD", Strategy::kSpread},
                        {"STRICT_PACK", Strategy::kStrictPack},
                        {"STRICT_SPREAD", Strategy::kStrictSpread}});
}

std::vector<Key> ActorOptionKeys(Launch& launch) {
  return {
      {"num_cpus", Amount(launch.resources, "CPU")},
      {"num_gpus", Amount(launch.resources, "GPU")},
      {"memory", Amount(launch.resources, "memory")},
      {"resources", With(ReadCustomResources, launch.resources)},
      {"runtime_env", With(ReadDeploymentEnvironment, launch)},
      {"object_store_memory", NoEffect("Muster has no object store")},
      {"accelerator_type", With(ReadLabelValue, launch.placement.accelerator_type)},
      {"label_selector", With(ReadSelector, launch.placement.label_selector)},
      {"fallback_strategy", With(ReadFallbacks, launch.placement.fallbacks)},
      Misplaced("env_vars", "under 'runtime_env'"),
  };
}

void ReadBundles(const Field& field, std::vector<Resources>& bundles) {
  field.ForEachItem("a bundle", [&](const Field& item) {
    Resources& bundle = bundles.emplace_back();
    if (item.Passes(With(ReadResources, bundle)) && bundle.empty()) {
      item.Error("must hold more than 0 of some resource");
    }
  });
  if (field.value().kind == Kind::kList && field.value().children.empty())
    field.Expected("at least one bundle");
}

void ReadBundleSelectors(const Field& field, std::vector<Selector>& selectors) {
  field.ForEachItem("a bundle's selector",
                    [&](const Field& item) { ReadSelector(item, selectors.emplace_back()); });
}

void SettleBundleSelectors(const Field& field, Placement& placement) {
  auto& selectors = placement.bundle_selectors;
  const std::size_t copies = selectors.size() == 1 ? placement.bundles.size() : 1;
  if (ToJsonText(field.value()).size() * copies > kMaxBundleSelectorBytes) {
    field.Error(
        fmt::format("comes to more than {} MiB over all bundles", kMaxBundleSelectorBytes >> 20));
  } else if (selectors.size() == 1) {
    selectors = std::vector(placement.bundles.size(), selectors.front());
  } else if (!selectors.empty() && selectors.size() != placement.bundles.size()) {
    field.Error(fmt::format("has {} selectors; give one for all bundles, or one for each of the {}",
                            selectors.size(), placement.bundles.size()));
  }
}

void ReadResources(const Field& field, Resources& resources) {
  field.ForEachEntry([&](const Field& entry) {
    const std::string& name = entry.value().key;
    if (name == "cpu" || name == "gpu" || name == "num_cpus" || name == "num_gpus") {
      entry.Error("would be a custom resource; write 'CPU' or 'GPU'");
    } else {
      Amount(resources, name)(entry);
    }
  });
}

std::vector<Key> PlacementKeys(Launch& launch) {
  Placement& placement = launch.placement;
  return {
      {"ray_actor_options", Section(ActorOptionKeys(launch))},
      {"max_replicas_per_node", Integer(launch.max_replicas_per_node, 1, 100), Use::kClearable},
      {"gang_scheduling_config", With(ReadGang, launch.gang), Use::kClearable},
      {"placement_group_bundles", With(ReadBundles, placement.bundles), Use::kClearable},
      {"placement_group_strategy", AnyStrategy(placement.strategy), Use::kClearable},
      {"placement_group_bundle_label_selector",
       With(ReadBundleSelectors, placement.bundle_selectors), Use::kClearable},
      {"worker_group", Name(placement.worker_group), Use::kClearable},
      Misplaced("gang_size", "under 'gang_scheduling_config'"),
      Misplaced("num_cpus", "under 'ray_actor_options'"),
      Misplaced("num_gpus", "under 'ray_actor_options'"),
      Misplaced("memory", "under 'ray_actor_options'"),
      Misplaced("resources", "under 'ray_actor_options'"),
      Misplaced("runtime_env", "under 'ray_actor_options'"),
      Misplaced("accelerator_type", "under 'ray_actor_options'"),
      Misplaced("label_selector", "under 'ray_actor_options'"),
      Misplaced("fallback_strategy", "under 'ray_actor_options'"),
  };
}

void SettlePlacement(const Field& options, Source source, Launch& launch) {
  CheckExclusions(options);
  const auto bundles = options.FindSet("placement_group_bundles");
  if (!bundles && source != Source::kOverride) ReportMissingBundles(options, launch);
  if (!bundles || launch.placement.bundles.empty()) return;

  if (launch.placement.bundles.size() * launch.GangSize() > kMaxReservedBundles) {
    bundles->Error(
        fmt::format("comes to more than {} bundles for one replica or gang", kMaxReservedBundles));
  } else if (const auto selectors = options.FindSet("placement_group_bundle_label_selector")) {
    SettleBundleSelectors(*selectors, launch.placement);
  }
  const auto actor = options.Find("ray_actor_options");
  const bool needs_known = actor ? !actor->value().faulty : source != Source::kOverride;
  if (needs_known && !bundles->value().faulty) CheckReplicaFits(*bundles, launch);
}

}  // namespace muster::spec
