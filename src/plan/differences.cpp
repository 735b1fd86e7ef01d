#include "plan/differences.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "plan/wording.h"

namespace muster::plan {
namespace {

// Who serves a rank. The pointers are into the snapshot or the state.
struct Holder {
  const core::GangRecord* gang = nullptr;
  NodeName node;
  const std::vector<NodeName>* gang_nodes = nullptr;
};

// A deployment, before or after.
struct Side {
  const core::DeploymentRecord* record = nullptr;
  std::map<int, Holder> holders;
};

struct Pair {
  Side before;
  Side after;
  const core::Deployment* left = nullptr;  // Null if it is gone.
};

using Pairs = std::map<core::DeploymentId, Pair>;

void AddBefore(const Snapshot& snapshot, Pairs& pairs) {
  std::map<Epoch, const protocol::ReservationHeld*> reservations;
  for (const protocol::ReservationHeld& held : snapshot.held) reservations[held.epoch] = &held;
  for (const core::Record& record : snapshot.records) {
    if (const auto* app = std::get_if<core::AppRecord>(&record)) {
      for (const auto& [row, deployment] : app->deployments) {
        pairs[{app->intent.submission.config.name, row}].before.record = &deployment;
      }
    }
    const auto* slot = std::get_if<core::SlotRecord>(&record);
    if (slot == nullptr || !slot->serving) continue;
    const protocol::ReservationHeld& held = *reservations.at(slot->serving->epoch);
    Side& side = pairs[{slot->id.app, slot->id.row}].before;
    for (int rank = slot->id.ranks.first; const protocol::Seat& seat : held.seats) {
      side.holders[rank++] = {&*slot->serving, seat.node, &held.nodes};
    }
  }
}

void AddAfter(const core::DeploymentId& id, const core::Deployment& deployment, Pairs& pairs) {
  Pair& pair = pairs[id];
  pair.left = &deployment;
  pair.after.record = &deployment.record;
  for (const auto& [ranks, slot] : deployment.slots) {
    if (!slot.serving) continue;
    for (int rank = ranks.first; const core::Member& member : slot.serving->members) {
      pair.after.holders[rank++] = {&slot.serving->record, member.seat.node, &slot.serving->nodes};
    }
  }
}

// Why the slot's ranks do not end up as the config has them, or empty.
std::string WaitOf(const core::Slot& slot) {
  if (slot.successor && slot.successor->waiting) return slot.successor->waiting->reason;
  if (slot.successor || slot.marks[core::kToReplace]) return "its turn comes after those that wait";
  return slot.marks[core::kSurplus] ? "it is stopped once the other ranks are up to date" : "";
}

// The changes of one deployment, with the ranks that fare alike put together.
class Comparison {
 public:
  Comparison(const Pair& pair, const ModelCluster* cluster, Gaps gaps)
      : pair_(pair), cluster_(cluster), gaps_(std::move(gaps)) {}

  // `blank` names the cluster and the application.
  void AppendTo(std::vector<Change>& changes, Change blank) && {
    CompareHolders();
    if (pair_.left != nullptr) NoteWhatIsLeft(*pair_.left);
    const Side& named = pair_.left != nullptr ? pair_.after : pair_.before;
    blank.deployment = named.record->target.launch.deployment;
    for (auto& [kind, replicas] : groups_) {
      Change& change = changes.emplace_back(blank);
      std::tie(change.action, change.reason, change.stops_first) = kind;
      change.replicas = std::move(replicas);
      std::ranges::sort(change.replicas, {}, &Replica::rank);
    }
  }

 private:
  void CompareHolders() {
    for (const auto& [rank, old] : pair_.before.holders) {
      if (const auto now = pair_.after.holders.find(rank); now != pair_.after.holders.end()) {
        Compare(rank, old, now->second);
      } else {
        Group(Action::kStop).push_back({.rank = rank, .from = old.node});
      }
    }
    for (const auto& [rank, now] : pair_.after.holders) {
      if (pair_.before.holders.contains(rank)) continue;
      Group(Action::kStart).push_back({.rank = rank, .to = now.node});
    }
  }

  void Compare(int rank, const Holder& old, const Holder& now) {
    const Replica replica{rank, old.node, now.node};
    const std::string reason = WhatDiffers(*old.gang, *now.gang);
    if (old.gang->epoch == now.gang->epoch) {
      if (!reason.empty()) Group(Action::kReconfigure, reason).push_back(replica);
      return;
    }
    const bool drained = std::ranges::any_of(*old.gang_nodes, [&](const NodeName& node) {
      return cluster_->state().drains.contains(node);
    });
    const bool moves = drained && old.gang->launch == now.gang->launch;
    Group(moves ? Action::kMove : Action::kRestart, reason, gaps_.ranks.contains(rank))
        .push_back(replica);
  }

  void NoteWhatIsLeft(const core::Deployment& deployment) {
    for (const auto& [ranks, slot] : deployment.slots) {
      const std::string reason = WaitOf(slot);
      for (int rank = ranks.first; rank < ranks.end() && !reason.empty(); ++rank) {
        const auto holder = pair_.after.holders.find(rank);
        const NodeName node = holder == pair_.after.holders.end() ? "" : holder->second.node;
        Group(Action::kWait, reason).push_back({rank, node, node});
      }
    }
    const core::DeploymentRecord& now = deployment.record;
    const core::DeploymentRecord* old = pair_.before.record;
    if (now.halted && (old == nullptr || old->halted != now.halted || old->target != now.target)) {
      Group(Action::kFail, now.halted->message);
    }
    if (gaps_.whole && deployment.WantedReplicas() > 0) {
      Group(Action::kGap, pair_.after.holders.empty() ? "no replica is left to take requests"
                                                      : "requests queue for a while: no replica "
                                                        "takes them");
    }
    if (old == nullptr) return;
    const std::string settings = WhatDiffers(old->target.policy, now.target.policy);
    if (!settings.empty()) Group(Action::kUpdate, settings);
  }

  std::vector<Replica>& Group(Action action, const std::string& reason = "",
                              bool stops_first = false) {
    return groups_[{action, reason, stops_first}];
  }

  const Pair& pair_;
  const ModelCluster* cluster_;
  Gaps gaps_;
  std::map<std::tuple<Action, std::string, bool>, std::vector<Replica>> groups_;
};

void CompareApps(const Snapshot& before, const core::State& after, std::vector<Change>& changes) {
  std::map<std::string, const core::AppIntent*> intents;
  for (const core::Record& record : before.records) {
    const auto* app = std::get_if<core::AppRecord>(&record);
    if (app != nullptr) intents[app->intent.submission.config.name] = &app->intent;
  }
  for (const auto& [name, app] : after.apps) {
    const core::AppIntent* old = intents[name];
    const spec::Submission& now = app.intent.submission;
    Change change{.cluster = before.cluster, .app = name};
    if (!app.intent.failure.empty() && (old == nullptr || old->submission != now)) {
      change.action = Action::kFail;
      change.reason = app.intent.failure;
    } else if (old != nullptr && old->submission.config.route_prefix != now.config.route_prefix) {
      change.action = Action::kUpdate;
      change.reason = "new route_prefix";
    } else {
      continue;
    }
    changes.insert(std::ranges::lower_bound(changes, name, {}, &Change::app), std::move(change));
  }
}

}  // namespace

std::vector<Change> Differences(const Snapshot& before, const ModelCluster* after) {
  std::vector<Change> changes;
  Pairs pairs;
  AddBefore(before, pairs);
  if (after != nullptr) {
    for (const auto& [name, app] : after->state().apps) {
      for (const auto& [row, deployment] : app.deployments)
        AddAfter({name, row}, deployment, pairs);
    }
  }
  for (const auto& [id, pair] : pairs) {
    Comparison(pair, after, after != nullptr ? after->gateway().GapsOf(id) : Gaps())
        .AppendTo(changes, {.cluster = before.cluster, .app = id.app});
  }
  if (after != nullptr) CompareApps(before, after->state(), changes);
  return changes;
}

}  // namespace muster::plan
