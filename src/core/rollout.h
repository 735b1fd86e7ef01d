// The decisions that need a view of a whole deployment: whose turn it is, who makes room, and when
// a target has proven itself.
#pragma once

#include "core/turn.h"

namespace muster::core {

// Makes a new target the deployment's, or gives a failed one another try.
void SetTarget(Scope& scope, const spec::Deployment& target);

// An external scaler counts as an autoscaler.
enum class Resizer { kConfig, kAutoscaler };

void Resize(Scope& scope, const Sizing& sizing, Resizer resizer);

// A suspended deployment wants no replica, and has to reach its target anew afterwards.
void SetSuspended(Scope& scope, bool suspended);

// Takes the next decisions, and makes the slots that they concern pending.
// Requires: no slot is pending, so that the marks are true.
void AdvanceRollout(Scope& scope);

// Notes that the target has been reached, if it has.
void NoteCompletion(Scope& scope);

}  // namespace muster::core
