// What a change would do to a service, if every replica started and nothing else happened.
#pragma once

#include <string>
#include <vector>

#include "base/ids.h"
#include "spec/model.h"

namespace muster::plan {

enum class Action {
  kFail,  // The release would be refused once its code is imported, or halted.
  kStart,
  kRestart,  // A new process takes the rank over.
  kMove,     // Likewise, but only since its node drains.
  kReconfigure,
  kStop,
  kUpdate,  // Settings change that no replica has to be told.
  kGap,     // For a while no replica takes requests.
  kWait,
};
MUSTER_VALUES(Action, kFail, kStart, kRestart, kMove, kReconfigure, kStop, kUpdate, kGap, kWait)

struct Replica {
  int rank = 0;
  NodeName from;  // Where the rank is served now, or empty.
  NodeName to;    // Where it would be in the end, or empty.
};

// One thing that happens to some replicas of a deployment, or to all of it.
struct Change {
  ClusterId cluster;
  std::string app;
  std::string deployment;  // Empty if it concerns the whole application.
  Action action = Action::kStart;
  std::string reason;             // What differs, is waited for or fails. May be empty.
  bool stops_first = false;       // These ranks are empty until their successors are ready.
  std::vector<Replica> replicas;  // By rank.
};

// What a cluster that does not exist yet is called.
inline constexpr std::string_view kNewCluster = "new";

enum class Switch {
  kNone,
  kStart,  // The service is resumed.
  kSuspend,
  kUpgrade,  // Another cluster takes the traffic over.
  kStalled,  // Another cluster is started, and never gets that far.
};

struct Plan {
  Switch traffic = Switch::kNone;
  std::vector<Change> changes;  // By cluster, application, deployment and action.
  // The most that is booked beyond what is now, on nodes that are not draining.
  spec::Resources spare;
  spec::Resources missing;  // What the replicas that are left waiting ask for.
  // Whether some replica is placed, or turned away, only after others have started or stopped. Its
  // node then depends on how long each of them takes.
  bool races = false;
  bool ran_short = false;  // Some replica waits for room, if only for a while.
  std::vector<std::string> warnings;
  // The applications whose description had to be assumed, though an import here could tell it.
  std::vector<spec::Submission> unimported;
};

}  // namespace muster::plan
