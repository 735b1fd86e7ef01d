// From a request to Pods: how its bundles are cut into them, and where they are to try their luck.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/kubernetes/sizing.h"
#include "engine/kubernetes/views.h"
#include "protocol/engine.h"

namespace muster::engine::pods {

// Each worker group has it, with its name.
inline constexpr std::string_view kGroupLabel = "ray.io/node-group";

using Nodes = std::map<NodeName, Node>;

struct PodPlan {
  Part part;
  spec::Resources requests;            // Under Kubernetes' names.
  std::vector<spec::Selector> any_of;  // Its node has to satisfy one. Never empty.

  bool operator==(const PodPlan&) const = default;

  [[nodiscard]] bool Allows(const Node& node) const;
};

// One way to place a request. The parts have no term or attempt yet.
struct Plan {
  std::string worker_group;
  std::vector<PodPlan> pods;

  bool operator==(const Plan&) const = default;
};

// Which groups can take which Pods now, and which nodes have their fill of the request's group.
struct Limits {
  std::map<std::string, Usage> usage;  // By worker group.
  std::vector<NodeName> full_nodes;
};

// Each suitable group is at its maxReplicas.
struct Capped {
  std::vector<std::string> worker_groups;
};

// The ways to try, best first. To kube-scheduler a preference is one score among several, so ours
// are tried as demands: a plan gives way to the next when it proves unschedulable. The last demands
// only what the request does, and is the one to wait with.
using Ladder = std::vector<Plan>;

std::variant<Ladder, Capped, Refusal> PlansFor(const protocol::ReservationRequest& request,
                                               const spec::PodConfig& config, const Nodes& nodes,
                                               const Limits& limits);

// Whether the nodes could hold it if they were empty. It may err towards yes.
bool FitsEmpty(const Plan& plan, spec::Strategy strategy, const Nodes& nodes);

}  // namespace muster::engine::pods
