// Turns what an attempt needs into constraints for the engine's scheduler, which chooses the node.
#pragma once

#include <map>
#include <string>
#include <variant>

#include "protocol/engine.h"
#include "tasks/options.h"

namespace muster::tasks {

using Nodes = std::map<NodeName, spec::Node>;
using Drains = std::map<NodeName, std::optional<Time>>;  // With their deadlines.

// What belongs to one attempt alone. It decides nothing about queues or pools.
struct Attempt {
  NodeName avoid;  // Where the last attempt's worker died.
  NodeName turn;   // Under SPREAD, the node whose turn it is.
};

struct Unschedulable {
  std::string reason;
};

// The request lacks only its epoch and its pool. Requires: `needs` names no placement group.
[[nodiscard]] std::variant<protocol::ReservationRequest, Unschedulable> Steer(
    const Needs& needs, const Attempt& attempt, const Nodes& nodes, const Drains& drains);

// The first node after `last`, going round, that could ever run `needs`. Empty if none could.
[[nodiscard]] NodeName NextInTurn(const Needs& needs, const NodeName& last, const Nodes& nodes);

// The node that the next attempt avoids, or none. Only a worker's own death gives one.
[[nodiscard]] NodeName HintAfter(protocol::Ending ending, spec::RetryPlacement placement,
                                 const NodeName& node);

[[nodiscard]] spec::LabelTerm IsNode(const NodeName& node);
[[nodiscard]] bool Satisfies(const spec::Node& node, const spec::Selector& selector);
[[nodiscard]] bool Covers(const spec::Resources& whole, const spec::Resources& part);

}  // namespace muster::tasks
