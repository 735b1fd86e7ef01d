#include "engine/kubernetes/reasons.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "base/text.h"
#include "protocol/wording.h"

namespace muster::engine::pods {
namespace {

struct Phrase {
  std::string_view theirs;  // How it begins. What follows is kept.
  std::string_view one;
  std::string_view many;
};

constexpr auto kPhrases = std::to_array<Phrase>({
    {"Insufficient", "has too little free", "have too little free"},
    {"Too many pods", "has all the Pods that it may", "have all the Pods that they may"},
    {"node(s) were unschedulable", "is draining", "are draining"},
    {"node(s) didn't match Pod's node affinity/selector", "is not selected", "are not selected"},
    {"node(s) had untolerated", "has untolerated", "have untolerated"},
    {"node(s) didn't match pod anti-affinity rules", "has a Pod that it must keep away from",
     "have a Pod that it must keep away from"},
    {"node(s) didn't match pod affinity rules", "lacks the Pods that it must be with",
     "lack the Pods that it must be with"},
});

std::string Reworded(std::string_view clause) {
  std::size_t nodes = 0;
  const char* after = std::from_chars(clause.begin(), clause.end(), nodes).ptr;
  const std::string_view rest(after, clause.end());
  for (const Phrase& phrase : kPhrases) {
    if (nodes == 0 || !rest.starts_with(fmt::format(" {}", phrase.theirs))) continue;
    return fmt::format("{} {}{}", Count(nodes, "node"), nodes == 1 ? phrase.one : phrase.many,
                       rest.substr(phrase.theirs.size() + 1));
  }
  return std::string(clause);
}

// Without the count of nodes before it, and what the scheduler says of preemption after it.
std::string_view Findings(std::string_view message) {
  constexpr std::string_view kLeadIn = "available: ";
  if (const auto start = message.find(kLeadIn); start != std::string_view::npos) {
    message.remove_prefix(start + kLeadIn.size());
  }
  message = message.substr(0, message.find(". "));
  return message.substr(0, message.find_last_not_of('.') + 1);
}

}  // namespace

std::string NeedOf(const Plan& plan) {
  std::vector<std::string> amounts;
  for (const auto& [name, amount] : plan.pods.front().requests) {
    amounts.push_back(
        name == "memory"
            ? fmt::format("{} MiB of memory", amount / spec::kResourceUnit >> 20)
            : fmt::format("{} {}", spec::FormatAmount(amount), name == "cpu" ? "CPU" : name));
  }
  if (amounts.empty()) amounts.emplace_back("a node");
  std::string need = "needs " + protocol::Listed(amounts);
  if (plan.pods.size() == 1) return need;
  const bool alike = std::ranges::all_of(
      plan.pods, [&](const PodPlan& pod) { return pod.requests == plan.pods.front().requests; });
  return fmt::format("{} for {} of {} Pods", need, alike ? "each" : "the first", plan.pods.size());
}

std::string InPlainWords(std::string_view unschedulable) {
  std::vector<std::string> clauses;
  for (std::string_view rest = Findings(unschedulable); !rest.empty();) {
    const std::size_t end = std::min(rest.find(", "), rest.size());
    clauses.push_back(Reworded(rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  return fmt::to_string(fmt::join(clauses, ", "));
}

bool FindsShort(std::string_view unschedulable, const std::string& resource) {
  return fmt::format("{},", Findings(unschedulable)).find("Insufficient " + resource + ",") !=
         std::string::npos;
}

bool BlamesOtherPods(std::string_view unschedulable) {
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"Insufficient", "Too many pods", "anti-affinity", "free ports"});
  return std::ranges::any_of(kSigns, [&](std::string_view sign) {
    return Findings(unschedulable).find(sign) != std::string_view::npos;
  });
}

}  // namespace muster::engine::pods
