#include "core/marks.h"

#include <algorithm>

#include "core/drain.h"

namespace muster::core {
namespace {

using protocol::Relief;

bool Acknowledged(const Member& member) {
  return member.report && member.sent && member.report->applied == member.sent;
}

// After a halt, gangs of the failed version that did become ready are left to serve.
bool UpToDate(const Deployment& deployment, const Gang& gang) {
  const spec::Deployment& wanted = *deployment.Wanted();
  if (deployment.record.halted && !gang.CanBecome(wanted)) return true;
  return gang.Runs(wanted) && gang.Tuned();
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

  const spec::Deployment& wanted = *deployment.Wanted();
  const bool current = holder->Runs(wanted);
  if (!current && holder->CanBecome(wanted)) return Need::kSettingsInTurn;
  if (holder->Rejection() != nullptr) return Need::kSuccessorNow;
  return current || deployment.record.halted ? Need::kNothing : Need::kSuccessorInTurn;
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
    marks[kRetuning] = holder->AllHeard() && !holder->Tuned() && holder->Rejection() == nullptr;
    marks[kSurplus] = !wanted;
    marks[kEvictable] = waiting != nullptr && waiting->relief == Relief::kReplaced;
    marks[kUnacked] = !std::ranges::all_of(holder->members, Acknowledged);
  }
  marks[kBehind] = wanted && (holder == nullptr || marks[kOutdated]);
  marks[kToReplace] = need == Need::kSuccessorInTurn && !slot.successor;
  marks[kReplacing] = TakesATurn(state, slot);
  marks[kToRetune] = need == Need::kSettingsInTurn;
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
