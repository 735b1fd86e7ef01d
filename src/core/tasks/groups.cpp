#include "tasks/groups.h"

#include <algorithm>

#include <fmt/core.h>

#include "spec/findings.h"
#include "tasks/bundles.h"
#include "tasks/claims.h"
#include "tasks/workers.h"

namespace muster::tasks {
namespace {

using protocol::GroupState;

constexpr std::size_t kMaxGroups = 1000;

std::set<Epoch> ReservationsOf(const GroupRecord& group) {
  std::set<Epoch> epochs;
  for (const auto& spot : group.spots) {
    if (spot) epochs.insert(spot->epoch);
  }
  return epochs;
}

void Free(Turn& turn, Epoch epoch) {
  if (turn.state.group_epochs.erase(epoch) != 0) turn.Run(Release{epoch});
}

void Withdraw(Turn& turn, Group& group) {
  Free(turn, std::exchange(group.request, 0));
  group.wait.reset();
}

// Bundles that kept their nodes stay, and STRICT_SPREAD keeps the others off those nodes.
void AskForMissingBundles(Turn& turn, Group& group) {
  const GroupRecord& record = group.record;
  spec::LabelTerm elsewhere{.key = std::string(spec::kNodeIdLabel), .negated = true};
  protocol::ReservationRequest request{.strategy = record.options.strategy, .room_only = true};
  for (std::size_t i = 0; i < record.spots.size(); ++i) {
    if (const auto& spot = record.spots[i]) {
      elsewhere.values.push_back(spot->node);
    } else {
      request.bundles.push_back({record.options.bundles[i], record.options.selectors[i],
                                 static_cast<int>(request.bundles.size())});
    }
  }
  if (request.bundles.empty()) return;
  if (request.strategy == spec::Strategy::kStrictSpread && !elsewhere.values.empty()) {
    request.tiers = {{std::move(elsewhere)}};
  }
  group.request = request.epoch = turn.state.next_epoch++;
  turn.state.group_epochs[request.epoch] = record.id;
  turn.Run(Reserve{std::move(request)});
}

void Publish(Turn& turn, Group& group) {
  const protocol::GroupChanged view = ViewOf(group);
  if (std::exchange(group.told, view) == view) return;
  for (const DriverId& watcher : group.watchers) turn.Tell(watcher, view);
}

void Evict(Turn& turn, const Group& group) {
  const Fate fate = GroupRemoved();
  for (const Epoch epoch : std::set(group.members)) {
    if (turn.state.claims.contains(epoch)) FailClaim(turn, epoch, fate);
    if (Worker* worker = Find(turn.state.workers, epoch)) Stop(turn, *worker, fate);
  }
}

void Forget(Turn& turn, const Group& group) {
  const GroupId id = group.record.id;
  turn.Erase(GroupRecord{.id = id});
  for (const Epoch epoch : ReservationsOf(group.record)) Free(turn, epoch);
  if (Driver* creator = Find(turn.state.drivers, group.record.creator)) creator->groups.erase(id);
  turn.state.groups.erase(id);
}

std::optional<std::string> Obstacle(const State& state, const GroupRecord& group) {
  if (state.group_names.contains({group.options.name, group.space})) {
    return fmt::format("a placement group named {} already exists in namespace {}",
                       spec::Quote(group.options.name), spec::Quote(group.space));
  }
  if (!IsId(group.id)) return "a placement group's id must be 1 to 64 letters and digits";
  if (state.groups.size() < kMaxGroups) return std::nullopt;
  return fmt::format("a cluster may have {} placement groups", kMaxGroups);
}

}  // namespace

void CreateGroup(Turn& turn, Driver& driver, const protocol::CreateGroup& create) {
  State& state = turn.state;
  const DriverId& asker = driver.record.id;
  if (!state.groups.contains(create.group)) {
    auto checked = ParseGroupOptions(create.options);
    if (!checked.value) return turn.Refuse(asker, create.id, Join(checked.errors));
    GroupRecord record{.id = create.group,
                       .creator = asker,
                       .space = state.jobs.at(driver.record.job).record.spec.space,
                       .options = std::move(*checked.value)};
    record.spots.resize(record.options.bundles.size());
    if (const auto obstacle = Obstacle(state, record)) {
      return turn.Refuse(asker, create.id, *obstacle);
    }
    turn.Store(AddGroup(turn, std::move(record)).record);
  }
  turn.Tell(asker,
            protocol::Answer{.id = create.id, .group = ViewOf(state.groups.at(create.group))});
  WatchGroup(turn, driver, create.group);
}

void FindGroup(Turn& turn, const Driver& driver, const protocol::FindGroup& find) {
  const State& state = turn.state;
  const std::string& space = state.jobs.at(driver.record.job).record.spec.space;
  const GroupId* id = Find(state.group_names, {find.name, space});
  if (id == nullptr) {
    return turn.Refuse(driver.record.id, find.id,
                       fmt::format("no placement group is named {} in namespace {}",
                                   spec::Quote(find.name), spec::Quote(space)));
  }
  turn.Tell(driver.record.id,
            protocol::Answer{.id = find.id, .group = ViewOf(state.groups.at(*id))});
}

void WatchGroup(Turn& turn, const Driver& driver, const GroupId& id) {
  Group* group = Find(turn.state.groups, id);
  if (group == nullptr) {
    return turn.Tell(driver.record.id,
                     protocol::GroupChanged{.group = id, .state = GroupState::kRemoved});
  }
  Publish(turn, *group);
  group->watchers.insert(driver.record.id);
  turn.Tell(driver.record.id, ViewOf(*group));
}

void RemoveGroup(Turn& turn, Group& group) {
  GroupRecord& record = group.record;
  if (std::exchange(record.removed, true)) return;
  turn.Store(record);
  turn.state.group_names.erase({record.options.name, record.space});
  Withdraw(turn, group);
  turn.groups.insert(record.id);
}

Group& AddGroup(Turn& turn, GroupRecord record) {
  State& state = turn.state;
  const GroupId id = record.id;
  if (!record.removed && !record.options.name.empty()) {
    state.group_names[{record.options.name, record.space}] = id;
  }
  for (const Epoch epoch : ReservationsOf(record)) state.group_epochs[epoch] = id;
  if (Driver* creator = Find(state.drivers, record.creator)) creator->groups.insert(id);
  turn.groups.insert(id);
  return state.groups[id] = {.record = std::move(record)};
}

void NoteGroupHeld(Turn& turn, Group& group, const protocol::ReservationHeld& held) {
  if (held.epoch != group.request) return;
  int index = 0;
  for (auto& spot : group.record.spots) {
    if (spot) continue;
    spot = {held.epoch, index, held.nodes.at(index)};
    ++index;
  }
  group.record.created = true;
  turn.Store(group.record);
  group.request = 0;
  group.wait.reset();
  turn.groups.insert(group.record.id);
}

void NoteGroupLoss(Turn& turn, Group& group, const protocol::ReservationLost& lost) {
  auto& spots = group.record.spots;
  const auto named = std::ranges::find_if(spots, [&](const auto& spot) {
    return spot && spot->epoch == lost.epoch && spot->index == lost.member;
  });
  if (named == spots.end()) return;
  // Its neighbours are lost too, and have to be placed again together with it.
  const NodeName node = named->value().node;
  for (auto& spot : spots) {
    if (spot && spot->epoch == lost.epoch && spot->node == node) spot.reset();
  }
  turn.Store(group.record);
  if (!ReservationsOf(group.record).contains(lost.epoch)) Free(turn, lost.epoch);
  Withdraw(turn, group);
  turn.groups.insert(group.record.id);
}

void ReviewGroup(Turn& turn, Group& group) {
  const GroupRecord& record = group.record;
  if (!record.options.detached && !turn.state.drivers.contains(record.creator)) {
    RemoveGroup(turn, group);
  }
  if (record.removed) {
    Evict(turn, group);
  } else {
    if (group.request == 0) AskForMissingBundles(turn, group);
    SeatClaims(turn, group);
  }
  Publish(turn, group);
  if (record.removed && group.members.empty()) Forget(turn, group);
}

protocol::GroupChanged ViewOf(const Group& group) {
  const GroupRecord& record = group.record;
  protocol::GroupChanged view{.group = record.id,
                              .name = record.options.name,
                              .strategy = record.options.strategy,
                              .wait = group.wait};
  for (const auto& bundle : record.options.bundles) view.bundles.push_back(AmountsOf(bundle));
  for (const auto& spot : record.spots) view.nodes.push_back(spot ? spot->node : "");
  if (record.removed) {
    view.state = GroupState::kRemoved;
  } else if (record.created) {
    const bool whole = std::ranges::none_of(view.nodes, &NodeName::empty);
    view.state = whole ? GroupState::kCreated : GroupState::kRescheduling;
  }
  return view;
}

}  // namespace muster::tasks
