// What goes into the broker, and what comes out.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/outbox.h"
#include "tasks/records.h"

namespace muster::tasks {

// Reservations of workers and groups have epochs from here up, and a gang's never does. Each term
// has a range of this size, so no epoch repeats though no counter is stored.
inline constexpr Epoch kEpochsPerTerm = Epoch{1} << 40;

[[nodiscard]] constexpr bool IsTaskEpoch(Epoch epoch) { return epoch >= kEpochsPerTerm; }

// A connection has shown the key.
struct DriverJoined {
  protocol::Hello hello;
  std::optional<ProcessId> process;
};

struct DriverSaid {
  DriverId driver;
  protocol::FromDriver message;
};

// Its connection closed, or its process ended.
struct DriverGone {
  DriverId driver;
};

// All the nodes there are. Repeats cost little.
struct NodesSeen {
  std::vector<spec::Node> nodes;
};

struct Suspension {
  bool suspended = false;
};

// The time that a step asked to be woken at has come.
struct Wake {};

using Input = std::variant<DriverJoined, DriverSaid, DriverGone, protocol::EngineEvent, NodesSeen,
                           Suspension, Wake>;

// These five are the calls of engine::Engine.
struct Reserve {
  protocol::ReservationRequest request;
};

struct SendOrders {
  Epoch epoch = 0;
  protocol::Orders orders;
};

struct Release {
  Epoch epoch = 0;
};

struct Park {
  Epoch epoch = 0;
  std::string pool;
};

struct LendCpu {
  Epoch epoch = 0;
  bool lent = false;
};

// Dropped if the driver is not connected.
struct Tell {
  DriverId driver;
  protocol::ToDriver message;
};

// Answer with the engine's nodes, as the commands before this one leave them.
struct TellNodes {
  DriverId driver;
  protocol::QuestionId id = 0;
};

using Command = std::variant<Reserve, SendOrders, Release, Park, LendCpu, Tell, TellNodes>;

using Write = core::WriteOf<Record>;
using Step = core::StepOf<Write, Command>;
using Outbox = core::OutboxOf<Write, Command>;

}  // namespace muster::tasks
