// What a failure costs: a pause before the next try, and in the end the release.
#pragma once

#include "core/turn.h"

namespace muster::core {

// A version that fails this often in a row in one slot has spent its budget.
inline constexpr int kStrikesASlot = 3;

// Follows the reason for a halt in its message.
inline constexpr std::string_view kHowToRetry = " Deploy again to retry.\n";

// A report's failure in one line.
std::string GistOf(const protocol::Report& report);

// Whether it has failed too often in a row. Requires: it has a latest failure.
bool HasSpentItsBudget(const Deployment& deployment, const Slot& slot);

// Retires the slot's gangs that have failed, and halts the rollout once its budget is spent.
void HandleFailures(Scope& scope, Slot& slot);

// A runner enforces startup_timeout_s itself. This sets the alarm for one that has gone silent.
void WatchSuccessor(Turn& turn, Gang& successor);

// These say why the slot's holder is about to go. The first does nothing unless it has refused.
void NoteReplacedForRefusing(Scope& scope, Slot& slot);
void NoteEarlyLeave(Scope& scope, Slot& slot, std::string kind, std::string_view why);

// Gives up a target that is unproven, since a deployment that it calls has been given up.
void HaltForCallee(Scope& scope, const Deployment& callee);

// How long the slot's next successor waits before it is launched.
Duration BackoffOf(const Troubles& troubles);

// Forgets past failures, so that each slot is tried again at once with a whole budget.
void ForgiveFailures(Scope& scope);

}  // namespace muster::core
