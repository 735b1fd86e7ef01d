#include "core/concern_list.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace muster::core {
namespace {

constexpr std::size_t kMaxRunsNamed = 4;
constexpr std::size_t kMaxReplicasNamed = 32;

// "rank 3", "ranks 0 to 3, 7", or "40 ranks" if they are too scattered to list.
std::string NameNumbers(std::string_view noun, const std::vector<int>& ascending) {
  std::vector<std::string> runs;
  for (auto first = ascending.begin(); first != ascending.end();) {
    auto last = first;
    while (last + 1 != ascending.end() && last[1] == *last + 1) ++last;
    runs.push_back(first == last ? std::to_string(*first) : fmt::format("{} to {}", *first, *last));
    first = last + 1;
  }
  if (runs.size() > kMaxRunsNamed) return Count(ascending.size(), noun);
  return fmt::format("{}{} {}", noun, ascending.size() == 1 ? "" : "s", fmt::join(runs, ", "));
}

std::vector<int> RanksIn(const std::set<Ranks>& slots) {
  std::set<int> ranks;
  for (const Ranks& slot : slots) {
    for (int rank = slot.first; rank < slot.end(); ++rank) ranks.insert(rank);
  }
  return {ranks.begin(), ranks.end()};
}

std::string NameSlots(const std::set<Ranks>& slots, const std::vector<int>& ranks) {
  const int size = slots.begin()->count;
  if (size == 1 || size != slots.rbegin()->count) return NameNumbers("rank", ranks);
  std::vector<int> gangs;
  gangs.reserve(slots.size());
  for (const Ranks& slot : slots) gangs.push_back(slot.first / size);
  return fmt::format("{} ({})", NameNumbers("gang", gangs), NameNumbers("rank", ranks));
}

}  // namespace

void ConcernList::Add(const Ranks& ranks, protocol::Concern concern, const std::string& trait) {
  auto& places = places_[{concern.kind, concern.severity}];
  const bool overflows = places.size() == kMaxOfAKind && !places.contains(trait);
  const std::size_t place =
      overflows ? places.rbegin()->second : places.try_emplace(trait, groups_.size()).first->second;
  const std::vector<NodeName> nodes = std::exchange(concern.nodes, {});
  const std::vector<ReplicaId> replicas = std::exchange(concern.replicas, {});
  if (place == groups_.size()) groups_.push_back({.concern = std::move(concern)});

  Group& group = groups_[place];
  group.slots.insert(ranks);
  group.nodes.insert(nodes.begin(), nodes.end());
  group.mixed = group.mixed || overflows;
  for (const ReplicaId& replica : replicas) {
    if (group.concern.replicas.size() < kMaxReplicasNamed)
      group.concern.replicas.push_back(replica);
  }
}

std::vector<protocol::Concern> ConcernList::Finish() && {
  std::vector<protocol::Concern> concerns;
  for (Group& group : groups_) {
    protocol::Concern& concern = concerns.emplace_back(std::move(group.concern));
    concern.ranks = RanksIn(group.slots);
    concern.subject = NameSlots(group.slots, concern.ranks);
    group.nodes.erase("");
    concern.nodes.assign(group.nodes.begin(), group.nodes.end());
    if (group.mixed) {
      concern.cause += " That is the first of these; others have other causes.";
    } else if (group.slots.size() > 1 && concern.replicas.empty() &&
               concern.cause.starts_with("It ")) {
      concern.cause.replace(0, 2, "Each");
    }
  }
  concerns.insert(concerns.end(), whole_.begin(), whole_.end());
  return concerns;
}

}  // namespace muster::core
