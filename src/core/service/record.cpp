#include "service/record.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/versioned.h"

namespace muster::service {
namespace {

template <typename Clusters, typename Value>
auto* FindBy(Clusters& clusters, Value ClusterRecord::* field, const Value& value) {
  const auto found = std::ranges::find(clusters, value, field);
  return found == clusters.end() ? nullptr : &*found;
}

void CheckRule(bool holds, std::string_view rule) {
  if (!holds) throw Error(fmt::format("it breaks the rule that {}", rule));
}

bool IsPercent(double number) { return number >= 0 && number <= 100; }

bool HasPercents(const spec::UpgradeStrategy& strategy) {
  return IsPercent(strategy.max_surge_percent) && IsPercent(strategy.step_size_percent);
}

// What the decisions take for granted.
void CheckRecord(const ServiceRecord& record) {
  const Fleet& fleet = record.fleet;
  const auto count = [&](Role role) {
    return std::ranges::count(fleet.clusters, role, &ClusterRecord::role);
  };
  CheckRule(count(Role::kActive) <= 1 && count(Role::kPending) <= count(Role::kActive),
            "at most one cluster is active, and one pending beside it");
  CheckRule(IsPercent(fleet.pending_percent) && HasPercents(record.intent.service.upgrade),
            "shares are from 0 to 100");
  for (const ClusterRecord& cluster : fleet.clusters) {
    CheckRule(!cluster.id.empty() && fleet.Find(cluster.id) == &cluster,
              "each cluster has an id of its own");
    CheckRule(IsPercent(cluster.capacity) && HasPercents(cluster.strategy),
              "shares are from 0 to 100");
  }
}

}  // namespace

ClusterRecord* Fleet::Find(const ClusterId& id) { return FindBy(clusters, &ClusterRecord::id, id); }

const ClusterRecord* Fleet::Find(const ClusterId& id) const {
  return FindBy(clusters, &ClusterRecord::id, id);
}

ClusterRecord* Fleet::Find(Role role) { return FindBy(clusters, &ClusterRecord::role, role); }

const ClusterRecord* Fleet::Find(Role role) const {
  return FindBy(clusters, &ClusterRecord::role, role);
}

std::string EncodeRecord(const ServiceRecord& record) {
  return ToVersionedJson(record, kRecordFormat);
}

ServiceRecord DecodeRecord(std::string_view text) {
  try {
    auto record = FromVersionedJson<ServiceRecord>(text, kRecordFormat);
    CheckRecord(record);
    return record;
  } catch (const Error& error) {
    throw Error(fmt::format("the service record cannot be read: {}", error.what()));
  }
}

}  // namespace muster::service
