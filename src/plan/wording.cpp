#include "plan/wording.h"

#include <algorithm>
#include <map>
#include <set>
#include <type_traits>
#include <utility>

#include <boost/describe/enum_to_string.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <fmt/format.h>

#include "base/text.h"

namespace muster::plan {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kMostNodesNamed = 4;

// "a, b and c".
std::string Enumerate(Words words) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  const std::string last = std::move(words.back());
  words.pop_back();
  return fmt::format("{} and {}", fmt::join(words, ", "), last);
}

// Where a field is not called what the config calls it.
std::string ConfigNameOf(const std::string& field) {
  static const std::map<std::string, std::string> kNames = {
      {"autoscaling", "autoscaling_config"},
      {"deployment", "name"},
      {"gang", "gang_scheduling_config"},
      {"pickle", "code"},
      {"setup", "runtime_env"},
  };
  const auto found = kNames.find(field);
  return found == kNames.end() ? field : found->second;
}

template <typename Struct>
void AddDifferences(const Struct& old, const Struct& now, Words& names) {
  using Fields = boost::describe::describe_members<Struct, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Fields>([&](auto field) {
    const auto& value = now.*field.pointer;
    using Value = std::remove_cvref_t<decltype(value)>;
    if constexpr (std::is_same_v<Value, spec::Code>) {
      AddDifferences(old.*field.pointer, value, names);
    } else if (old.*field.pointer != value) {
      const std::string name =
          ConfigNameOf(field.name) + (std::is_same_v<Value, Duration> ? "_s" : "");
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  });
}

std::string SayChanged(const Words& names) {
  if (names.empty()) return "";
  return "new " + Enumerate(names);
}

std::set<NodeName> NodesOf(const std::vector<Replica>& replicas, NodeName Replica::* side) {
  std::set<NodeName> nodes;
  for (const Replica& replica : replicas) nodes.insert(replica.*side);
  nodes.erase("");
  return nodes;
}

std::string NameOrCount(const std::set<NodeName>& nodes) {
  if (nodes.size() > kMostNodesNamed) return Count(nodes.size(), "node");
  return Enumerate({nodes.begin(), nodes.end()});
}

std::string Whereabouts(const Change& change) {
  const std::set<NodeName> from = NodesOf(change.replicas, &Replica::from);
  const std::set<NodeName> to = NodesOf(change.replicas, &Replica::to);
  if (from.empty() && to.empty()) return "";
  if (change.action == Action::kWait) return "meanwhile it serves as it is on " + NameOrCount(from);
  if (from == to || from.empty() || to.empty())
    return "on " + NameOrCount(from.empty() ? to : from);
  return fmt::format("from {} to {}", NameOrCount(from), NameOrCount(to));
}

Words Deeds(const Plan& plan) {
  std::map<Action, std::size_t> counts;
  for (const Change& change : plan.changes) counts[change.action] += change.replicas.size();
  Words deeds;
  bool noun_said = false;
  for (const auto& [action, count] : counts) {
    if (count == 0) continue;
    const std::string some =
        std::exchange(noun_said, true) ? std::to_string(count) : Count(count, "replica");
    deeds.push_back(action == Action::kWait ? fmt::format("leave {} waiting", some)
                                            : fmt::format("{} {}", NameOf(action), some));
  }
  if (deeds.empty() && counts.contains(Action::kUpdate)) {
    deeds.emplace_back("change settings that touch no replica");
  }
  if (counts.contains(Action::kGap)) deeds.emplace_back("leave a gap with no replica");
  if (counts.contains(Action::kFail)) deeds.insert(deeds.begin(), "fail");
  return deeds;
}

std::string OpeningOf(Switch traffic) {
  switch (traffic) {
    case Switch::kStart:
      return "resume the service";
    case Switch::kSuspend:
      return "suspend the service";
    case Switch::kUpgrade:
      return "move the traffic to a new cluster";
    case Switch::kStalled:
      return "start a new cluster that does not get ready to take over";
    default:
      return "";
  }
}

}  // namespace

std::string NameOf(Action action) {
  return ConstantToSnakeCase(boost::describe::enum_to_string(action, "k"));
}

std::string WhatDiffers(const core::GangRecord& old, const core::GangRecord& now) {
  Words names;
  AddDifferences(old.launch, now.launch, names);
  AddDifferences(old.tuning, now.tuning, names);
  const bool restarted = std::erase(names, "restarts") != 0;
  return restarted && names.empty() ? "as asked" : SayChanged(names);
}

std::string WhatDiffers(spec::Policy old, const spec::Policy& now) {
  Words names;
  old.num_replicas = now.num_replicas;
  AddDifferences(old, now, names);
  return SayChanged(names);
}

std::string RankList(const std::vector<Replica>& replicas) {
  Words runs;
  for (auto first = replicas.begin(); first != replicas.end();) {
    auto last = first;
    while (last + 1 != replicas.end() && (last + 1)->rank == last->rank + 1) ++last;
    runs.push_back(last == first ? std::to_string(first->rank)
                                 : fmt::format("{}-{}", first->rank, last->rank));
    first = last + 1;
  }
  return fmt::to_string(fmt::join(runs, ", "));
}

std::string NoteOf(const Change& change) {
  Words parts{change.reason, Whereabouts(change)};
  if (change.stops_first) parts.emplace_back("stopped before its successor is ready");
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "; "));
}

std::string SummaryOf(const Plan& plan) {
  const std::string opening = OpeningOf(plan.traffic);
  const std::string deeds = Enumerate(Deeds(plan));
  if (opening.empty() && deeds.empty()) return "No replica would change.";
  if (opening.empty() || deeds.empty()) return fmt::format("This would {}{}.", opening, deeds);
  return fmt::format("This would {}: it would {}.", opening, deeds);
}

}  // namespace muster::plan
