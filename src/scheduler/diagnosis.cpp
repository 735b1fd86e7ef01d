#include "scheduler/diagnosis.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace muster::scheduler {
namespace {

using protocol::Relief;

bool Fits(const Demand& demand, Room& room) {
  return std::holds_alternative<Placed>(Place(demand, room));
}

Relief FindRelief(const Demand& demand, const std::vector<Share>& replaced, Room& room) {
  Return(room, replaced);
  const bool fits_in_their_place = !replaced.empty() && Fits(demand, room);
  Take(room, replaced);
  if (fits_in_their_place) return Relief::kReplaced;

  Room emptied;
  for (const auto& [name, node] : room) emptied.emplace(name, node.node());
  return Fits(demand, emptied) ? Relief::kOthers : Relief::kNewNodes;
}

std::string Quantity(const std::string& resource, std::int64_t amount) {
  if (resource != "memory") return fmt::format("{} {}", spec::FormatAmount(amount), resource);
  const double mebibytes = static_cast<double>(amount) / spec::kResourceUnit / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.4g} MiB of memory", mebibytes)
                          : fmt::format("{:.4g} GiB of memory", mebibytes / 1024);
}

std::string Need(const Demand& demand, const spec::Resources& bundle) {
  std::vector<std::string> parts;
  for (const auto& [resource, amount] : bundle) parts.push_back(Quantity(resource, amount));
  std::string need = parts.empty() ? "a node" : fmt::to_string(fmt::join(parts, " and "));
  if (demand.bundles.size() == 1) return need;
  const bool alike = std::ranges::count(demand.bundles, bundle) == std::ssize(demand.bundles);
  return fmt::format("{} for {} of {} members", need, alike ? "each" : "one",
                     demand.bundles.size());
}

std::string Nodes(int count, std::string_view singular, std::string_view plural) {
  return fmt::format("{} {}", Count(count, "node"), count == 1 ? singular : plural);
}

std::string Obstacles(const Demand& demand, const Blocked& blocked, const Room& room) {
  std::vector<std::string> parts;
  for (const auto& [resource, count] : blocked.too_full) {
    std::int64_t total = 0;
    for (const auto& [name, node] : room) {
      const std::int64_t amount = AmountOf(node.node().resources, resource);
      if (!node.node().draining) total += std::min(amount, INT64_MAX - total);
    }
    parts.push_back(fmt::format("{} too little free {} (of {} in all)", Nodes(count, "has", "have"),
                                resource, Quantity(resource, total)));
  }
  for (const auto& [resource, count] : blocked.too_small) {
    std::int64_t most = 0;
    for (const auto& [name, node] : room) {
      const std::int64_t amount = AmountOf(node.node().resources, resource);
      if (amount < blocked.bundle.at(resource)) most = std::max(most, amount);
    }
    parts.push_back(
        fmt::format("{} {}", Nodes(count, "has", "have"),
                    most == 0 ? "no " + resource
                              : (count == 1 ? "only " : "at most ") + Quantity(resource, most)));
  }
  if (blocked.capped > 0) {
    parts.push_back(fmt::format("{} at max_replicas_per_node ({})",
                                Nodes(blocked.capped, "is", "are"), demand.max_per_node));
  }
  if (blocked.draining > 0) parts.push_back(Nodes(blocked.draining, "is", "are") + " draining");
  return parts.empty() ? "there are no nodes" : fmt::to_string(fmt::join(parts, ", "));
}

std::string Cure(const Blocked& blocked, Relief relief) {
  if (relief == Relief::kReplaced) return "it fits once what it replaces has stopped";
  std::vector<std::string_view> cures{blocked.draining > 0 ? "add or undrain a node"
                                                           : "add a node"};
  if (blocked.capped > 0) cures.emplace_back("raise max_replicas_per_node");
  if (!blocked.too_full.empty() || !blocked.too_small.empty()) cures.emplace_back("ask for less");
  if (relief == Relief::kOthers) cures.emplace_back("run fewer replicas");
  return fmt::to_string(fmt::join(cures, ", or "));
}

}  // namespace

Diagnosis Diagnose(const Demand& demand, const Blocked& blocked, const std::vector<Share>& replaced,
                   Room& room) {
  const Relief relief = FindRelief(demand, replaced, room);
  return {relief, fmt::format("needs {}: {}; {}", Need(demand, blocked.bundle),
                              Obstacles(demand, blocked, room), Cure(blocked, relief))};
}

}  // namespace muster::scheduler
