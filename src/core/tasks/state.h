// All that the broker knows: the records, and what it has heard since they were loaded.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/alarms.h"
#include "protocol/status.h"
#include "tasks/records.h"
#include "tasks/steering.h"

namespace muster::tasks {

struct Job {
  JobRecord record;
  std::set<DriverId> drivers;
  std::set<Epoch> workers;
  int live_actors = 0;
  int detached_actors = 0;     // Of those.
  bool farewell_owed = false;  // Its root has left, and waits for the workers to be gone.
};

struct Lease {
  // Absent after a recovery, until the driver has asked again.
  std::optional<Needs> needs;
  NodeName avoid;
  Epoch epoch = 0;  // Of its claim or its worker, if it has either.
  int failed_starts = 0;
  std::optional<protocol::LeaseEnded> ended;
};

struct Driver {
  DriverRecord record;
  bool connected = false;
  std::map<LeaseId, Lease> leases;
  std::set<ActorId> actors;  // That it created, dead ones too.
  std::set<GroupId> groups;
  std::vector<protocol::TaskBacklog> backlog;  // As it last said.
};

// The wish for a worker, until the engine grants it. Claims are not stored: after a recovery an
// actor makes a new one, and a driver asks again.
struct Claim {
  Epoch epoch = 0;
  Holder holder;
  DriverId job;
  Needs needs;
  Attempt attempt;
  std::optional<Berth> berth;
  std::optional<protocol::ReservationRequest> asked;
  std::optional<protocol::Wait> wait;
};

struct Worker {
  WorkerRecord record;
  DriverId driver;  // Itself, once it has joined.
  std::optional<protocol::WorkerState> said;
  std::optional<bool> lending = false;  // Absent after a recovery, until it has said.
  bool released = false;
  Time idle_since;
  // When it is killed: for being unreachable or, if it has a fate, for not stopping.
  std::optional<Time> kill_at;
  std::optional<std::int64_t> output_seen;  // Absent after a recovery, until its first report.
};

struct Actor {
  ActorRecord record;
  Epoch epoch = 0;  // Of its claim or its worker, if it has either.
  int failed_starts = 0;
  std::set<DriverId> watchers;
  std::optional<protocol::ActorChanged> told;
};

struct Group {
  GroupRecord record;
  Epoch request = 0;  // For all the bundles that have no spot.
  std::optional<protocol::Wait> wait;
  std::set<Epoch> members;  // The claims and workers inside it, oldest first.
  std::set<DriverId> watchers;
  std::optional<protocol::GroupChanged> told;
};

struct State {
  ClusterId cluster;
  Term term = 0;
  Epoch next_epoch = 0;
  bool suspended = false;
  Nodes nodes;
  Drains drains;
  NodeName last_turn;  // Of SPREAD.

  std::map<DriverId, Job> jobs;
  std::map<DriverId, Driver> drivers;
  std::map<Epoch, Claim> claims;
  std::map<Epoch, Worker> workers;
  std::map<ActorId, Actor> actors;
  std::map<GroupId, Group> groups;

  std::set<std::pair<Time, Epoch>> idle_workers;
  std::set<std::pair<Time, ActorId>> dead_actors;
  std::map<protocol::ActorName, ActorId> actor_names;
  std::map<protocol::ActorName, GroupId> group_names;
  std::map<Epoch, GroupId> group_epochs;  // Reservations, held or asked for.
  std::size_t payload_bytes = 0;

  std::deque<protocol::TaskRetry> retries;  // The latest.
  std::int64_t retries_total = 0;
  std::int64_t actor_restarts_total = 0;

  core::Alarms<Epoch> alarms;
  std::optional<Time> roll_call;  // When drivers that have not come back are given up.
};

// The entry, or null.
template <typename Map>
auto* Find(Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace muster::tasks
