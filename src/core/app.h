// The life of an application: submitted, imported, resolved into deployments, deleted.
#pragma once

#include "core/turn.h"

namespace muster::core {

void ApplyTarget(Turn& turn, const protocol::Target& target);

// Asks for the room in which the application's code is imported. Safe to repeat.
void RequestImportRoom(Turn& turn, const App& app);

// Handles what the engine says of the application's import.
void HandleImportEvent(Turn& turn, App& app, const protocol::EngineEvent& event);

// Reconciles every slot of the cluster, after an event that may concern any of them.
void ReviewAllApps(Turn& turn);

// Draws the consequences of its deployments' progress. May erase the application.
void TidyApp(Turn& turn, App& app);

}  // namespace muster::core
