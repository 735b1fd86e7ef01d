#include "core/record_checks.h"

#include <variant>

#include <fmt/core.h>

#include "base/error.h"
#include "base/overloaded.h"
#include "spec/parse.h"

namespace muster::core {
namespace {

constexpr double kLastGangEpoch = 0x1p39;  // Those of tasks begin at twice this.
constexpr int kMostRanks = spec::kMaxReplicas + spec::kMaxGangSize;

void CheckLaunch(const RecordCheck& check, const spec::Launch& launch) {
  check.InRange("gang_size", launch.GangSize(), 1, spec::kMaxGangSize);
  const spec::Placement& placement = launch.placement;
  check.That(placement.bundle_selectors.empty() ||
                 placement.bundle_selectors.size() == placement.bundles.size(),
             "each bundle has a selector, or none has");
}

void CheckVersion(const RecordCheck& check, const spec::Deployment& version) {
  CheckLaunch(check, version.launch);
  const spec::Policy& policy = version.policy;
  check.InRange("num_replicas", policy.num_replicas, 0, kMostRanks);
  check.InRange("rolling_update_percentage", policy.rolling_update_percentage, 0, 1);
  if (!policy.autoscaling) return;
  const spec::Autoscaling& scaling = *policy.autoscaling;
  check.InRange("max_replicas", scaling.max_replicas, 1, kMostRanks);
  check.InRange("min_replicas", scaling.min_replicas, 0, scaling.max_replicas);
  check.InRange("initial_replicas", scaling.initial_replicas.value_or(0), 0, scaling.max_replicas);
  check.That(scaling.target_ongoing_requests > 0 && scaling.metrics_interval > Duration::zero() &&
                 scaling.look_back_period > Duration::zero(),
             "autoscaling has a target and periods above 0");
}

void CheckSizing(const RecordCheck& check, const Sizing& sizing) {
  check.InRange("target_capacity", sizing.capacity.value_or(0), 0, 100);
  for (const int count : {sizing.scale.value_or(0), sizing.floor, sizing.autoscaled.value_or(0)}) {
    check.InRange("a count of replicas", count, 0, kMostRanks);
  }
}

void CheckApp(const AppRecord& app) {
  const AppIntent& intent = app.intent;
  const RecordCheck check(AppKey(intent.submission.config.name));
  check.InRange("the import's epoch", intent.import_epoch.value_or(0), 0, kLastGangEpoch);
  CheckSizing(check, {.capacity = intent.capacity});
  for (const auto& [name, count] : intent.scales) CheckSizing(check, {.scale = count});
  for (const auto& [name, count] : intent.floors) CheckSizing(check, {.floor = count});
  for (const auto& [row, deployment] : app.deployments) {
    check.That(row == kIngress || (row.size() > 1 && row.starts_with('/')),
               "each deployment has a name");
    CheckVersion(check, deployment.target);
    if (deployment.last_good) CheckVersion(check, *deployment.last_good);
    CheckSizing(check, deployment.sizing);
    CheckSizing(check, deployment.last_good_sizing);
  }
}

void CheckSlot(const SlotRecord& slot) {
  const RecordCheck check(SlotKey(slot.id));
  const Ranks& ranks = slot.id.ranks;
  check.InRange("the first rank", ranks.first, 0, kMostRanks);
  check.InRange("the count of ranks", ranks.count, 1, spec::kMaxGangSize);
  check.That(ranks.first % ranks.count == 0, "a slot begins at a multiple of its size");
  check.Counter("crashes", slot.troubles.crashes);
  check.Counter("failed_starts", slot.troubles.failed_starts);
  const auto check_gang = [&](const GangRecord& gang) {
    CheckLaunch(check, gang.launch);
    check.That(gang.launch.GangSize() == ranks.count, "a gang is as large as its slot");
    check.InRange("an epoch", gang.epoch, 1,
                  slot.successor ? slot.successor->epoch : kLastGangEpoch);
    check.InRange("an epoch", gang.epoch, 1, kLastGangEpoch);
  };
  if (slot.serving) check_gang(*slot.serving);
  if (slot.successor) check_gang(*slot.successor);
  for (const GangRecord& gang : slot.stopping) check_gang(gang);
}

}  // namespace

void RecordCheck::That(bool holds, std::string_view rule) const {
  if (holds) return;
  throw Error(fmt::format("the record '{}' is damaged: it breaks the rule that {}", key_, rule));
}

void RecordCheck::InRange(std::string_view name, double value, double least, double most) const {
  if (value >= least && value <= most) return;
  throw Error(fmt::format("the record '{}' is damaged: {} is {}, and not from {} to {}", key_, name,
                          value, least, most));
}

void CheckRecords(const std::vector<Record>& records) {
  const auto check_cluster = [](const ClusterRecord& cluster) {
    RecordCheck(ClusterKey())
        .InRange("epochs_reserved", cluster.epochs_reserved, 0, kLastGangEpoch);
  };
  for (const Record& record : records) {
    std::visit(Overloaded{check_cluster, [](const AppRecord& app) { CheckApp(app); },
                          [](const SlotRecord& slot) { CheckSlot(slot); }},
               record);
  }
}

}  // namespace muster::core
