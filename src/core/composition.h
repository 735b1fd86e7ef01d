// The order in which an application's deployments change: callees are replaced first, and stop
// last.
#pragma once

#include "core/turn.h"

namespace muster::core {

// Call it before every deployment is reconciled, after the release or the suspension has changed.
// It holds callers back until AdvanceComposition has seen what their callees do.
void BeginCompositionReview(Turn& turn, App& app);

// Draws the consequences for each deployment of what has happened to the others, and erases those
// that are gone.
void AdvanceComposition(Turn& turn, App& app);

}  // namespace muster::core
