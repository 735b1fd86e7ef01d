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
  if (holder.AllHeard()) return !holder.Tuned() && holder.Rejection() == nullptr;
  return deployment.Wanted() != nullptr && holder.Runs(*deployment.Wanted());
}

// A move off a draining node takes no turn, and nor does a vacant slot that waits for room: either
// may wait for ever, and would stall the rollout.
bool TakesATurn(const State& state, const Slot& slot) {
  if (!slot.successor) return false;
  if (slot.serving) return !DisplacementOf(state, *slot.serving);
  return !slot.successor->waiting || !slot.stopping.empty();
}

}  // namespace

Need NeedOf(const State& state, const Deployment& deployment, int index) {
  if (index >= deployment.WantedSlots()) return Need::kNothing;
  const std::optional<Gang>& holder = deployment.slots[index].serving;
  if (!holder || DisplacementOf(state, *holder)) return Need::kSuccessorNow;

  // It may never return, and it takes no requests meanwhile.
  if (holder->ReconfiguringInVain()) return Need::kSuccessorNow;
  if (NeedsRetuning(deployment, index)) return Need::kNothing;
  if (holder->Rejection() != nullptr) return Need::kSuccessorInTurn;
  const bool stays = holder->Runs(*deployment.Wanted()) || deployment.record.halted;
  return stays ? Need::kNothing : Need::kSuccessorInTurn;
}

bool NeedsRetuning(const Deployment& deployment, int index) {
  const std::optional<Gang>& holder = deployment.slots[index].serving;
  if (index >= deployment.WantedSlots() || !holder) return false;
  const spec::Deployment& wanted = *deployment.Wanted();
  return holder->record.tuning != wanted.tuning && holder->CanBecome(wanted);
}

Marks MarksOf(const State& state, const Deployment& deployment, int index) {
  const Slot& slot = deployment.slots[index];
  const Gang* holder = slot.serving ? &*slot.serving : nullptr;
  const bool wanted = index < deployment.WantedSlots();
  const Need need = NeedOf(state, deployment, index);
  const auto* waiting =
      slot.successor && slot.successor->waiting ? &*slot.successor->waiting : nullptr;

  Marks marks;
  if (holder != nullptr) {
    marks[kOutdated] = wanted && !UpToDate(deployment, *holder);
    marks[kRetuning] = MayBeRetuning(deployment, *holder);
    marks[kSurplus] = !wanted;
    marks[kEvictable] = waiting != nullptr && waiting->relief == Relief::kReplaced;
    marks[kUnacked] = !std::ranges::all_of(holder->members, Acknowledged);
  }
  marks[kBehind] = wanted && (holder == nullptr || marks[kOutdated]);
  marks[kToReplace] = need == Need::kSuccessorInTurn && !slot.successor;
  marks[kReplacing] = TakesATurn(state, slot);
  marks[kToRetune] = NeedsRetuning(deployment, index);
  marks[kStarting] = slot.successor && waiting == nullptr;
  marks[kStopping] = !slot.stopping.empty();
  marks[kCramped] = waiting != nullptr && waiting->relief != Relief::kNewNodes;
  return marks;
}

void Remark(const State& state, Deployment& deployment, int index) {
  const Marks marks = MarksOf(state, deployment, index);
  const Marks changed = marks ^ std::exchange(deployment.slots[index].marks, marks);
  for (int mark = 0; mark < kMarkCount; ++mark) {
    if (!changed[mark]) continue;
    if (marks[mark]) {
      deployment.marked[mark].insert(index);
    } else {
      deployment.marked[mark].erase(index);
    }
  }
}

}  // namespace muster::core
