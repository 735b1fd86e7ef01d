#include "core/marks.h"

#include <algorithm>

#include "core/drain.h"

namespace muster::core {
namespace {

using protocol::Relief;

bool Acknowledged(const Member& member) {
  return member.report && member.sent && !member.report->applying &&
         member.report->applied == member.sent;
}

// After a halt, gangs of the failed version that did become ready are left to serve.
bool UpToDate(const Deployment& deployment, const Gang& gang) {
  const spec::Deployment& wanted = *deployment.Wanted();
  if (deployment.record.halted && !gang.CanBecome(wanted)) return true;
  return gang.Runs(wanted) && gang.Tuned();
}

// A new controller must not hand out a second batch while the first has yet to be heard from.
bool MayBeRetuning(const Deployment& deployment, const Gang& holder) {
  if (holder.AllHeard()) return !holder.Tuned() && !holder.Refuser();
  return deployment.Wanted() != nullptr && holder.Runs(*deployment.Wanted());
}

bool AnyServerDisplaced(const State& state, const Deployment& deployment, const Slot& slot) {
  return !state.drains.empty() &&
         std::ranges::any_of(deployment.Servers(slot), [&](const Slot* server) {
           return DisplacementOf(state, *server->serving).has_value();
         });
}

// Null if it has its room, or the promise of what was freed for it. On Kubernetes both can last.
const protocol::ReservationWaiting* WaitForRoom(const Deployment& deployment, const Slot& slot) {
  if (!slot.successor || !slot.successor->waiting) return nullptr;
  const Relief relief = slot.successor->waiting->relief;
  const bool promised = relief == Relief::kReplaced && deployment.Forerunners(slot).empty();
  return relief == Relief::kTime || promised ? nullptr : &*slot.successor->waiting;
}

// A move off a draining node takes no turn, and nor does a vacant slot that waits for room: either
// may wait for ever, and would stall the rollout.
bool TakesATurn(const State& state, const Deployment& deployment, const Slot& slot) {
  if (!slot.successor) return false;
  if (!deployment.Servers(slot).empty()) return !AnyServerDisplaced(state, deployment, slot);
  return WaitForRoom(deployment, slot) == nullptr || !deployment.Forerunners(slot).empty();
}

}  // namespace

bool Covered(const Deployment& deployment, const Slot& slot, int end) {
  if (slot.serving) return true;
  const Ranks needed{.count = std::min(slot.ranks.end(), end) - slot.ranks.first,
                     .first = slot.ranks.first};
  int served = 0;
  for (const Slot* server : deployment.Servers(slot)) served += needed.SharedWith(server->ranks);
  return served >= needed.count;
}

bool Stranded(const State& state, const Deployment& deployment, const Slot& slot) {
  return slot.successor && slot.successor->waiting && deployment.Forerunners(slot).empty() &&
         state.strays.empty();
}

Need NeedOf(const State& state, const Deployment& deployment, const Slot& slot) {
  if (!deployment.Wants(slot)) return Need::kNothing;
  if (!Covered(deployment, slot) || AnyServerDisplaced(state, deployment, slot)) {
    return Need::kSuccessorNow;
  }
  const std::optional<Gang>& holder = slot.serving;
  if (!holder) return Need::kSuccessorInTurn;

  // It may never return, and it takes no requests meanwhile.
  if (holder->ReconfiguringInVain()) return Need::kSuccessorNow;
  if (NeedsRetuning(deployment, slot)) return Need::kNothing;
  if (holder->Refuser()) return Need::kSuccessorInTurn;
  const bool stays = holder->Runs(*deployment.Wanted()) || deployment.record.halted;
  return stays ? Need::kNothing : Need::kSuccessorInTurn;
}

bool NeedsRetuning(const Deployment& deployment, const Slot& slot) {
  const std::optional<Gang>& holder = slot.serving;
  if (!deployment.Wants(slot) || !holder) return false;
  const spec::Deployment& wanted = *deployment.Wanted();
  return holder->record.tuning != wanted.tuning && holder->CanBecome(wanted);
}

bool BlockedByOldReplicas(const Deployment& deployment) {
  return deployment.Any(kCramped) && deployment.CountOf(kOutdated) > 1 &&
         !deployment.Any(kEvictable) && !deployment.Any(kStarting) && !deployment.Any(kStopping);
}

Marks MarksOf(const State& state, const Deployment& deployment, const Slot& slot) {
  const Gang* holder = slot.serving ? &*slot.serving : nullptr;
  const bool wanted = deployment.Wants(slot);
  const Need need = NeedOf(state, deployment, slot);
  const auto* waiting = WaitForRoom(deployment, slot);

  Marks marks;
  if (holder != nullptr) {
    marks[kSurplus] = slot.ranks.first >= deployment.WantedReplicas();
    marks[kOutdated] = wanted ? !UpToDate(deployment, *holder) : !marks[kSurplus];
    marks[kRetuning] = MayBeRetuning(deployment, *holder);

    marks[kUnacked] = !std::ranges::all_of(holder->members, Acknowledged);
  }
  marks[kVacant] = wanted && holder == nullptr;
  marks[kBehind] = marks[kVacant] || (wanted && marks[kOutdated]);
  marks[kToReplace] = need == Need::kSuccessorInTurn && !slot.successor;
  marks[kReplacing] = TakesATurn(state, deployment, slot);
  marks[kToRetune] = NeedsRetuning(deployment, slot);
  marks[kStarting] = slot.successor && waiting == nullptr;
  marks[kStopping] = !slot.stopping.empty();
  marks[kCramped] = waiting != nullptr && waiting->relief != Relief::kNewNodes;
  marks[kEvictable] = waiting != nullptr && waiting->relief == Relief::kReplaced &&
                      !deployment.Servers(slot).empty();
  return marks;
}

void Remark(const State& state, Deployment& deployment, Slot& slot) {
  const Marks marks = MarksOf(state, deployment, slot);
  const Marks changed = marks ^ std::exchange(slot.marks, marks);
  for (int mark = 0; mark < kMarkCount; ++mark) {
    if (!changed[mark]) continue;
    if (marks[mark]) {
      deployment.marked[mark].insert(slot.ranks);
    } else {
      deployment.marked[mark].erase(slot.ranks);
    }
  }
}

}  // namespace muster::core
