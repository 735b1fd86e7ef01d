// The options of tasks, actors and placement groups, validated and with their defaults.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/tasks.h"
#include "spec/parse.h"

namespace muster::tasks {

inline constexpr const char* kCpu = "CPU";
inline constexpr int kUnlimited = -1;
inline constexpr int kAnyBundle = -1;

struct Affinity {
  NodeName node;
  bool soft = false;
  bool spill_if_busy = false;  // Only if soft.
  bool fail_if_busy = false;   // Only if hard.
};
MUSTER_FIELDS(Affinity, node, soft, spill_if_busy, fail_if_busy)

struct BundleChoice {
  protocol::GroupId group;
  int bundle = kAnyBundle;
};
MUSTER_FIELDS(BundleChoice, group, bundle)

// What a task or an actor asks of its worker. It is the same for every attempt.
struct Needs {
  spec::Resources resources;
  // An actor that states no resources holds none, but stays off nodes without a CPU.
  bool cpu_node = false;
  std::vector<spec::Selector> tiers;  // The selector, then each fallback. Never empty.
  spec::Selector preferred;           // Soft node labels.
  std::optional<Affinity> affinity;
  std::optional<BundleChoice> inside;
  bool spread = false;
  spec::RetryPlacement retry_placement = spec::RetryPlacement::kOtherNode;
  spec::EnvVars env_vars;
  spec::PythonSetup setup;
};
MUSTER_FIELDS(Needs, resources, cpu_node, tiers, preferred, affinity, inside, spread,
              retry_placement, env_vars, setup)

struct TaskOptions {
  Needs needs;
  protocol::TaskTerms terms;
};

struct ActorOptions {
  Needs needs;
  std::string name;   // May be empty.
  std::string space;  // Empty is the job's.
  bool detached = false;
  bool get_if_exists = false;
  int max_restarts = 0;
  int max_task_retries = 0;
};
MUSTER_FIELDS(ActorOptions, needs, name, space, detached, get_if_exists, max_restarts,
              max_task_retries)

struct GroupOptions {
  std::vector<spec::Resources> bundles;
  std::vector<spec::Selector> selectors;  // One a bundle.
  spec::Strategy strategy = spec::Strategy::kPack;
  std::string name;  // May be empty.
  bool detached = false;
};
MUSTER_FIELDS(GroupOptions, bundles, selectors, strategy, name, detached)

// Each reads a JSON object with Ray's keys.
spec::Checked<TaskOptions> ParseTaskOptions(std::string_view text);
spec::Checked<ActorOptions> ParseActorOptions(std::string_view text);
spec::Checked<GroupOptions> ParseGroupOptions(std::string_view text);

// For the names that a driver makes up.
[[nodiscard]] bool IsId(std::string_view text);

[[nodiscard]] protocol::Amounts AmountsOf(const spec::Resources& resources);

}  // namespace muster::tasks
