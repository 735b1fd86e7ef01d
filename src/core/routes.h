// What the gateways should know, and what they have confirmed.
#pragma once

#include <vector>

#include "core/turn.h"

namespace muster::core {

std::vector<protocol::AppRoute> AppRoutes(const State& state);
protocol::RouteUpdate CompleteRoutes(const State& state);

// Tells the gateways who serves these slots, where that has changed.
void RouteSlots(const Scope& scope, const std::set<Ranks>& slots);

// Forgets what those that are gone have said, their load included.
void NoteGateways(State& state, const std::vector<GatewayName>& gateways);

void NoteConfirmation(State& state, const GatewayConfirmed& confirmation);

// Whether no gateway can send it another request, even after a restart.
bool Unrouted(const Routing& routing, const Exit& exit);

// Whether, besides, its last request has ended.
bool Drained(const Routing& routing, Epoch epoch, const Exit& exit);

}  // namespace muster::core
