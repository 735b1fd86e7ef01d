#include "cli/plan_text.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "cli/terminal.h"

namespace muster::cli {
namespace {

using service::api::PlannedChange;

// The whole list is in the JSON.
constexpr std::size_t kWidestRanks = 30;

std::string ShortRanks(const std::string& ranks) {
  if (ranks.size() <= kWidestRanks) return ranks;
  return ranks.substr(0, ranks.rfind(", ", kWidestRanks)) + ", ...";
}

std::string AmountsText(const std::map<std::string, double>& amounts) {
  std::vector<std::string> words;
  words.reserve(amounts.size());
  for (const auto& [name, amount] : amounts) {
    words.push_back(name == "memory" ? fmt::format("{:.1f} GiB of memory", amount / (1 << 30))
                                     : fmt::format("{} {}", amount, OneLine(name)));
  }
  return fmt::to_string(fmt::join(words, ", "));
}

std::string ChangesTable(const std::vector<PlannedChange>& changes) {
  const bool one_cluster = std::ranges::all_of(
      changes, [&](const PlannedChange& change) { return change.cluster == changes[0].cluster; });
  std::vector<std::vector<std::string>> rows = {
      {"CLUSTER", "APPLICATION", "DEPLOYMENT", "ACTION", "REPLICAS", "RANKS", "NOTE"}};
  std::string failures;
  for (const PlannedChange& change : changes) {
    const bool fails = change.action == "fail";
    rows.push_back({change.cluster, change.app, change.deployment, change.action,
                    change.replicas == 0 ? "" : std::to_string(change.replicas),
                    ShortRanks(change.ranks), fails ? "see below" : change.note});
    if (fails)
      failures += fmt::format("\n{}:\n{}", OneLine(change.app), Indented(change.note, "  "));
  }
  if (one_cluster) {
    for (auto& row : rows) row.erase(row.begin());
  }
  return Table(rows) + failures;
}

}  // namespace

std::string PlanText(const service::api::Plan& plan) {
  std::string text = Indented(plan.summary, "");
  if (plan.changes.empty()) return text;
  text += "\n" + ChangesTable(plan.changes) + "\n";
  text += plan.spare.empty()
              ? "It takes no spare room.\n"
              : fmt::format("At its peak it takes {} more than now.\n", AmountsText(plan.spare));
  if (!plan.missing.empty()) {
    text += fmt::format("What is left waiting asks for {}.\n", AmountsText(plan.missing));
  }
  if (!plan.exact) text += "The nodes may differ, depending on which replicas are ready first.\n";
  return text;
}

}  // namespace muster::cli
