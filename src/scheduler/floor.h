// What an engine knows of the nodes and of its cluster's room, as a scheduler would be told it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "scheduler/scheduler.h"

namespace muster::scheduler {

MUSTER_FIELDS(Node, name, resources, draining, labels)
MUSTER_FIELDS(Booking, epoch, shares)

struct Floor {
  std::vector<Node> nodes;
  std::vector<Booking> bookings;
  std::vector<protocol::ReservationRequest> waiting;  // By epoch.
  bool kubernetes = false;  // Another scheduler chooses the nodes, and knows more of them.
  std::set<std::string> group_labels;  // There, these choose a Pod's template, and not its node.
};
MUSTER_FIELDS(Floor, nodes, bookings, waiting, kubernetes, group_labels)

}  // namespace muster::scheduler
