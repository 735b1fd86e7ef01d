// What the core asks of an engine, and what it hears back. The core states constraints; the engine
// chooses nodes. A reservation is named by its cluster and the epoch of the gang that it is for.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "protocol/runner.h"
#include "spec/model.h"

namespace muster::protocol {

// Room on one node. A member's runner runs in the first of its bundles, and sees the GPUs of all
// those that are on its node.
struct Bundle {
  spec::Resources resources;  // May be empty.
  spec::Selector selector;
  int member = 0;

  auto operator<=>(const Bundle&) const = default;
};
MUSTER_FIELDS(Bundle, resources, selector, member)

// Room that another reservation holds, and that its owner shares out.
struct Inside {
  Epoch epoch = 0;
  int bundle = 0;
  std::vector<int> gpus;  // Counted among that bundle's.

  bool operator==(const Inside&) const = default;
};
MUSTER_FIELDS(Inside, epoch, bundle, gpus)

struct ReservationRequest {
  Epoch epoch = 0;
  std::vector<Bundle> bundles;  // All or none. In order of their members, which count from 0.
  std::string group;            // Reservations of one group spread over nodes.
  int max_per_node = 0;         // A cap on the group's runners; 0 is none.
  // Reservations that will make way for this one. It has first claim on the room that they free.
  std::vector<Epoch> replaces;
  spec::Strategy strategy = spec::Strategy::kPack;
  // Every bundle has to satisfy one and the same of these, besides its own selector: the first
  // that has room now. None allows every node.
  std::vector<spec::Selector> tiers;
  NodeName avoid;           // Within a tier, any other node comes before this one. May be empty.
  bool rendezvous = false;  // Book one more port on the first member's node.
  spec::Selector prefer;    // After `avoid`, nodes that satisfy this come first.
  bool room_only = false;   // No runners, ports or seats. Each bundle is a member.
  // If a parked reservation of this pool is on the chosen node and GPUs, that one is granted
  // instead of a new one. Only for a single bundle.
  std::string pool;
  std::optional<Inside> inside;  // Its one bundle is empty, and its runner sees these GPUs.
  bool restores = false;         // It brings back what has served: no waiting gang holds it back.
  // All that it replaces is stopping already. It waits for that room if that is a better place.
  bool replaced_are_stopping = false;
  std::string worker_group;       // See spec::Placement.
  std::vector<std::string> code;  // The digests of the pickle and snapshots that its runners need.
  bool moves = false;     // Its owner takes it off a draining node, even one with no deadline.
  bool needs_sdk = true;  // Its runners may have to run Muster's own Python.

  bool operator==(const ReservationRequest&) const = default;
};
MUSTER_FIELDS(ReservationRequest, epoch, bundles, group, max_per_node, replaces, strategy, tiers,
              avoid, rendezvous, prefer, room_only, pool, inside, restores, replaced_are_stopping,
              worker_group, code, moves, needs_sdk)

// What would end a wait.
enum class Relief {
  kReplaced,  // Releasing what the request replaces.
  kOthers,    // Releasing more than that.
  kNewNodes,  // Nothing on the present nodes: it would not fit even if they were empty.
  kTime,      // It has its room, and its runners have yet to start, as while an image is pulled.
};
MUSTER_VALUES(Relief, kReplaced, kOthers, kNewNodes, kTime)

// Is not held yet. Sent again when the relief or the reason changes.
struct ReservationWaiting {
  static constexpr std::string_view kType = "waiting";
  Epoch epoch = 0;
  Relief relief = Relief::kOthers;
  std::string reason;  // "needs 1 CPU: 2 nodes have too little free CPU, 1 is draining".
  std::string cure;    // "add or undrain a node". Empty if the wait ends by itself.

  bool operator==(const ReservationWaiting&) const = default;
};
MUSTER_FIELDS(ReservationWaiting, epoch, relief, reason, cure)

// Where one runner is, and where its user process will listen.
struct Seat {
  NodeName node;
  std::string host;
  int port = 0;
  // If not 0, a command's requests go to this port, where its runner admits them.
  int guard_port = 0;

  bool operator==(const Seat&) const = default;
};
MUSTER_FIELDS(Seat, node, host, port, guard_port)

// Its runners exist or are starting. Comes before any of their reports.
struct ReservationHeld {
  static constexpr std::string_view kType = "held";
  Epoch epoch = 0;
  std::vector<Seat> seats;      // One a member.
  std::vector<NodeName> nodes;  // One a bundle.
  int rendezvous_port = 0;      // On the first seat's host, if it was asked for.
  // Set if `epoch` was parked: the request that it is granted to, which is then forgotten.
  Epoch answers = 0;
};
MUSTER_FIELDS(ReservationHeld, epoch, seats, nodes, rendezvous_port, answers)

// A runner died or could not start, or a node of it is gone. It stays booked until it is released.
// Its other runners still report, and still take orders.
struct ReservationLost {
  static constexpr std::string_view kType = "lost";
  Epoch epoch = 0;
  std::string reason;  // "its node a was removed". Any more lines are its last output.
  int member = 0;  // Whose runner or node it was. Each member that is lost has an event of its own.
  bool node_gone = false;
  bool out_of_memory = false;
};
MUSTER_FIELDS(ReservationLost, epoch, reason, member, node_gone, out_of_memory)

// Answers a release: no process of it is left, and its room and ports are free. On one machine it
// comes after the ReservationHeld of whatever took that room.
struct ReservationGone {
  static constexpr std::string_view kType = "gone";
  Epoch epoch = 0;
};
MUSTER_FIELDS(ReservationGone, epoch)

struct RunnerReported {
  static constexpr std::string_view kType = "reported";
  Epoch epoch = 0;
  int member = 0;
  Report report;
  // The first report on a connection: orders sent before it may have been lost.
  bool reconnected = false;
};
MUSTER_FIELDS(RunnerReported, epoch, member, report, reconnected)

struct Drain {
  NodeName node;
  std::optional<Time> deadline;

  bool operator==(const Drain&) const = default;
};
MUSTER_FIELDS(Drain, node, deadline)

// All the nodes that are draining now. Nothing new is placed on them.
struct NodesDraining {
  static constexpr std::string_view kType = "draining";
  std::vector<Drain> drains;
};
MUSTER_FIELDS(NodesDraining, drains)

using EngineEvent = std::variant<ReservationWaiting, ReservationHeld, ReservationLost,
                                 ReservationGone, RunnerReported, NodesDraining>;

struct NodeUse {
  spec::Node node;         // With all its labels, the built-in ones too.
  spec::Resources booked;  // By every cluster.
  bool draining = false;
};

// What an engine has of a cluster when a controller starts. Each reservation that had been placed
// is in `held`, in `lost`, or in both if only some members are lost. Requests that only waited may
// be forgotten.
struct Inventory {
  std::vector<ReservationHeld> held;
  std::vector<ReservationLost> lost;
  std::vector<Drain> drains;
};

}  // namespace muster::protocol
