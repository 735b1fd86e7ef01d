// What goes into the operator's decisions, and what comes out.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "protocol/controller.h"
#include "protocol/gateway.h"
#include "service/record.h"

namespace muster::service {

// The operator has started, the record was changed, or the time that a step asked for has come.
struct Wake {};

// Answers an AskStatus. With neither a status nor an error, the controller did not answer in time.
// While no AskStatus is open, a status that somebody else asked for may be passed on too.
struct ControllerReplied {
  ClusterId cluster;
  protocol::StatusReply reply;
};

// The controller said that its status may have changed, or there is a new connection to it.
struct ControllerChanged {
  ClusterId cluster;
};

// Answers a DeleteCluster that succeeded.
struct ClusterDeleted {
  ClusterId cluster;
};

// Stops every replica gracefully, and leads to a TearDown. Only the first one counts.
struct Stop {
  bool forget = false;  // Otherwise the next operator brings everything back.
};

// The last step's record could not be stored, so none of its commands was run. The step that
// answers this has no record; the decisions are tried again later.
struct StoreFailed {
  std::string cause;
};

using Input = std::variant<Wake, ControllerReplied, ControllerChanged, protocol::TrafficReport,
                           ClusterDeleted, Stop, StoreFailed>;

// Adopt the cluster's controller or start one, and keep one running. Comes once in an operator's
// life, before the other commands for that controller.
struct RunController {
  ClusterId cluster;
};

// Send it now, and again on each new connection.
struct SendTarget {
  ClusterId cluster;
  protocol::Target target;
};

// Must be answered by one ControllerReplied within seconds, unless DeleteCluster comes first.
struct AskStatus {
  ClusterId cluster;
};

// Send it now, and again on each new connection. Pass on every TrafficReport.
struct SendSplit {
  protocol::Split split;
};

// Kill the controller and every replica, free the bookings and erase the cluster's records. Any of
// that may have been done already. It is repeated until ClusterDeleted answers it.
struct DeleteCluster {
  ClusterId cluster;
};

// After Stop: the replicas are gone, or nothing would come of waiting. It is the last command.
struct TearDown {};

using Command = std::variant<RunController, SendTarget, AskStatus, SendSplit, DeleteCluster,
                             TearDown, protocol::Event>;

// Store the record, and only then run the commands in order. A crash may come anywhere.
struct Step {
  std::optional<ServiceRecord> record;  // Absent if it is unchanged.
  std::vector<Command> commands;
  std::optional<Time> wake_at;  // Replaces what earlier steps asked for.
};

}  // namespace muster::service
