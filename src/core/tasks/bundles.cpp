#include "tasks/bundles.h"

#include <algorithm>

#include <fmt/core.h>

#include "scheduler/node_room.h"
#include "tasks/claims.h"

namespace muster::tasks {
namespace {

using protocol::Ending;
using Rooms = std::vector<scheduler::NodeRoom>;  // One a bundle.

constexpr const char* kWorkersInside = "/inside";

// The bundles that `needs` allows and that are large enough for it.
std::vector<int> Candidates(const GroupRecord& group, const Needs& needs) {
  const int wanted = needs.inside.value().bundle;
  std::vector<int> candidates;
  for (int bundle = 0; bundle < std::ssize(group.spots); ++bundle) {
    const bool allowed = wanted == kAnyBundle || wanted == bundle;
    if (allowed && Covers(group.options.bundles[bundle], needs.resources)) {
      candidates.push_back(bundle);
    }
  }
  return candidates;
}

// Null if the bundle can take no new work now.
const spec::Node* OpenNode(const State& state, const GroupRecord& group, int bundle) {
  const auto& spot = group.spots[bundle];
  return spot && !state.drains.contains(spot->node) ? Find(state.nodes, spot->node) : nullptr;
}

void Take(Rooms& rooms, const Berth& berth, spec::Resources resources) {
  rooms.at(berth.bundle).Add({.resources = std::move(resources), .gpus = berth.gpus}, 1);
}

Rooms RoomsOf(const State& state, const Group& group) {
  Rooms rooms;
  for (const auto& bundle : group.record.options.bundles) {
    rooms.emplace_back(scheduler::Node{.resources = bundle});
  }
  for (const Epoch epoch : group.members) {
    if (const Claim* claim = Find(state.claims, epoch)) {
      if (claim->berth) Take(rooms, *claim->berth, claim->needs.resources);
      continue;
    }
    const Worker& worker = state.workers.at(epoch);
    spec::Resources held = worker.record.resources;
    if (worker.lending.value_or(false)) held.erase(kCpu);
    Take(rooms, worker.record.berth.value(), std::move(held));
  }
  return rooms;
}

// By the same rules as outside: the first tier with room, and in it the avoided node last.
std::optional<Berth> ChooseBerth(const State& state, const GroupRecord& group, const Rooms& rooms,
                                 const Claim& claim) {
  const Needs& needs = claim.needs;
  const std::vector<int> candidates = Candidates(group, needs);
  for (const spec::Selector& tier : needs.tiers) {
    std::optional<int> chosen;
    for (const int bundle : candidates) {
      const spec::Node* node = OpenNode(state, group, bundle);
      if (node == nullptr || !Satisfies(*node, tier) ||
          rooms[bundle].Seats(needs.resources, 1) == 0) {
        continue;
      }
      const bool avoided = node->name == claim.attempt.avoid;
      if (!chosen || !avoided) chosen = bundle;
      if (!avoided) break;
    }
    if (!chosen) continue;
    const auto gpus = scheduler::AmountOf(needs.resources, scheduler::kGpu);
    return Berth{group.id, *chosen, rooms[*chosen].GpuChoices(gpus).at(0)};
  }
  return std::nullopt;
}

protocol::Wait WaitInside(const State& state, const Group& group, const Needs& needs) {
  bool open = false;
  for (const int bundle : Candidates(group.record, needs)) {
    const spec::Node* node = OpenNode(state, group.record, bundle);
    if (node == nullptr) continue;
    open = true;
    if (std::ranges::any_of(needs.tiers,
                            [&](const auto& tier) { return Satisfies(*node, tier); })) {
      return {"the bundles of its placement group that it fits are full"};
    }
  }
  if (open)
    return {"no node of its placement group has the labels that it needs", true,
            "change its selector, or the group's"};
  if (group.wait)
    return {"its placement group " + group.wait->reason, group.wait->infeasible, group.wait->cure};
  if (group.request != 0) return {"its placement group is being placed"};
  return {"its bundle's node is draining", true,
          "undrain the node, or remove it to move the bundle"};
}

}  // namespace

std::optional<std::string> Misfit(const State& state, const Needs& needs) {
  const Group* group = needs.inside ? Find(state.groups, needs.inside->group) : nullptr;
  if (group == nullptr || !Candidates(group->record, needs).empty()) return std::nullopt;
  const int bundle = needs.inside->bundle;
  if (bundle >= std::ssize(group->record.spots)) {
    return fmt::format("the placement group has no bundle {}: its last is {}", bundle,
                       group->record.spots.size() - 1);
  }
  return fmt::format(
      "the resources asked for do not fit {} of the placement group; ask for less, or "
      "enlarge the bundle",
      bundle == kAnyBundle ? "any bundle" : fmt::format("bundle {}", bundle));
}

std::optional<Fate> FaultInside(const State& state, const Needs& needs) {
  const Group* group = Find(state.groups, needs.inside.value().group);
  if (group == nullptr || group->record.removed) return GroupRemoved();
  if (const auto misfit = Misfit(state, needs)) return Fate{Ending::kUnschedulable, *misfit};
  return std::nullopt;
}

Fate GroupRemoved() { return {Ending::kGroupRemoved, "its placement group was removed"}; }

void SeatClaims(Turn& turn, const Group& group) {
  State& state = turn.state;
  for (const Epoch epoch : std::set(group.members)) {
    const Claim* claim = Find(state.claims, epoch);
    if (claim == nullptr || !claim->berth) continue;
    if (OpenNode(state, group.record, claim->berth->bundle) == nullptr) RenewClaim(turn, epoch);
  }

  Rooms rooms = RoomsOf(state, group);
  for (const Epoch epoch : group.members) {
    Claim* claim = Find(state.claims, epoch);
    if (claim == nullptr || claim->berth) continue;
    claim->berth = ChooseBerth(state, group.record, rooms, *claim);
    if (claim->berth) {
      Take(rooms, *claim->berth, claim->needs.resources);
      turn.claims.insert(epoch);
    } else {
      NoteWait(turn, *claim, WaitInside(state, group, claim->needs));
    }
  }
}

protocol::ReservationRequest RequestAt(const State& state, const Berth& berth) {
  const Spot& spot = state.groups.at(berth.group).record.spots.at(berth.bundle).value();
  return {.bundles = {{.selector = {IsNode(spot.node)}}},
          .group = kWorkersInside,
          .inside = protocol::Inside{spot.epoch, spot.index, berth.gpus}};
}

void LeaveGroup(Turn& turn, const GroupId& id, Epoch epoch) {
  Group* group = Find(turn.state.groups, id);
  if (group != nullptr && group->members.erase(epoch) != 0) turn.groups.insert(id);
}

}  // namespace muster::tasks
