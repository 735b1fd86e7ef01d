// What the engine's decisions go by, and what they yield. All of it can be rebuilt from the Pods.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "engine/kubernetes/plan.h"

namespace muster::engine::pods {

// A Pod that a reservation counts on.
struct Place {
  std::string pod;
  Part part;
  bool seen = false;  // The watch has shown it. It may have gone since.
  NodeName node;
  std::string ip;
  bool dialled = false;
  std::optional<Time> unreachable_since;  // Absent while its runner's link is up.
  bool exited = false;                    // Its runner or its kubelet has said so.
};

enum class Stage {
  kQueued,     // It has no Pods.
  kGathering,  // Its Pods are asked for, and not all of them run.
  kHeld,
  kReleasing,
};

struct Reservation {
  Epoch epoch = 0;
  Stage stage = Stage::kQueued;
  std::optional<protocol::ReservationRequest> request;  // Absent if it was adopted.
  std::vector<Place> places;

  // Until it is held.
  Ladder ladder;  // What is left of it. The first is being tried.
  bool had_choice = false;
  bool could_fit = true;
  std::int64_t planned_in = -1;  // The State::world that `ladder` was last checked against.
  int attempts = 0;
  int setbacks = 0;
  Time not_before;
  Time asked_at;                      // For the present Pods.
  std::optional<Time> stuck_since;    // Short of room, over all attempts.
  std::optional<Time> partial_since;  // Some of the present Pods are bound and some cannot be.
  std::optional<Time> heir_until;     // Room is being freed for it, which others must leave alone.
  bool promised = false;  // What it replaces was stopped on our word that it would then fit.
  std::optional<protocol::ReservationWaiting> told;

  // From then on.
  std::optional<std::string> parked;  // Its pool.
  std::set<int> lost_members;
  std::optional<Time> draining_since;
  bool needs_proof = false;
  Time leased_until;  // A runner with exclusive ranks may run for this long without another word.
};

enum class Deletion { kNone, kAsked, kForced };

struct KnownPod {
  Pod pod;
  Deletion deletion = Deletion::kNone;
  Time delete_after;
};

struct State {
  std::string pod_prefix;  // Of their names.
  Term term = 0;
  spec::PodConfig config;
  Time old_leases_end;  // Those that earlier terms granted.
  Time in_touch_since;  // With any runner, after a time with none.
  Nodes nodes;
  std::map<std::string, KnownPod> pods;
  std::map<Epoch, Reservation> reservations;
  std::vector<protocol::Drain> drains;  // As last told.
  std::int64_t world = 0;               // Raised whenever a plan might come out differently.

  [[nodiscard]] bool ReachesAnyRunner() const;

  // Null unless the watch shows it now.
  [[nodiscard]] const Pod* PodOf(const Place& place) const;
  [[nodiscard]] const Node* NodeOf(const Place& place) const;
};

struct CreatePod {
  std::string name;
  PodPlan plan;
  spec::Strategy strategy = spec::Strategy::kPack;
  std::vector<std::string> code;
  bool needs_sdk = true;
};

struct DeletePod {
  std::string name;
  std::string uid;
  bool force = false;  // Do not wait for its kubelet.
};

struct Dial {
  std::string pod;
  std::string ip;
  Part part;
};

struct HangUp {
  std::string pod;
};

using Command = std::variant<CreatePod, DeletePod, Dial, HangUp>;

struct Step {
  std::vector<protocol::EngineEvent> events;  // They go out before the commands run.
  std::vector<Command> commands;
  std::optional<Time> wake_at;
};

// One pass over the state.
struct Turn {
  State& state;
  Time now;
  Step step;

  // If it has not, asks to be woken then.
  bool HasCome(Time time);
};

}  // namespace muster::engine::pods
