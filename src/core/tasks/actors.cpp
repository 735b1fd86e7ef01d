#include "tasks/actors.h"

#include <fmt/core.h>

#include "spec/findings.h"
#include "tasks/bundles.h"
#include "tasks/claims.h"
#include "tasks/workers.h"

namespace muster::tasks {
namespace {

using protocol::ActorState;
using protocol::Ending;

constexpr std::size_t kMaxLiveActors = 10'000;
constexpr std::size_t kMaxDeadActors = 1000;
constexpr std::size_t kMaxStoredPayloadBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxReasonBytes = std::size_t{16} << 10;
constexpr std::size_t kMaxClassNameBytes = 255;

protocol::ActorHandle HandleOf(const ActorRecord& actor) {
  return {actor.id,         actor.options.name, actor.options.space,
          actor.class_name, actor.description,  actor.options.max_task_retries};
}

bool Constructed(const State& state, const Actor& actor) {
  const Worker* worker = Find(state.workers, actor.epoch);
  return worker != nullptr && worker->record.constructed && worker->record.pid != 0;
}

// Why the actor cannot be made, if it cannot.
std::optional<std::string> Obstacle(const State& state, const protocol::CreateActor& create,
                                    const ActorOptions& options) {
  if (state.actor_names.contains({options.name, options.space})) {
    return fmt::format(
        "the name {} is taken in namespace {}; use get_actor or get_if_exists=True to reach that "
        "actor, or choose another name",
        spec::Quote(options.name), spec::Quote(options.space));
  }
  if (!IsId(create.actor)) return "an actor's id must be 1 to 64 letters and digits";
  if (create.description.size() > protocol::kMaxDescriptionBytes) {
    return "the description of the actor's methods is longer than 64 KiB";
  }
  if (state.actors.size() - state.dead_actors.size() >= kMaxLiveActors) {
    return fmt::format("a cluster may have {} live actors", kMaxLiveActors);
  }
  return Misfit(state, options.needs);
}

// Adds a live actor to the totals if `sign` is 1, and takes it off if it is -1.
void Count(State& state, const ActorRecord& actor, int sign) {
  Job& job = state.jobs.at(actor.job);
  job.live_actors += sign;
  if (actor.options.detached) job.detached_actors += sign;
  state.payload_bytes += sign * std::ssize(actor.payload);
}

void Forget(Turn& turn, const Actor& actor) {
  State& state = turn.state;
  const ActorId id = actor.record.id;
  turn.Erase(ActorRecord{.id = id});
  if (Driver* creator = Find(state.drivers, actor.record.creator)) creator->actors.erase(id);
  state.dead_actors.erase({actor.record.died_at.value(), id});
  state.actors.erase(id);
}

void Publish(Turn& turn, Actor& actor) {
  const protocol::ActorChanged view = ViewOf(turn.state, actor);
  if (std::exchange(actor.told, view) == view) return;
  for (const DriverId& watcher : actor.watchers) turn.Tell(watcher, view);
}

void EndIfOrphaned(Turn& turn, Actor& actor) {
  const ActorRecord& record = actor.record;
  if (turn.state.drivers.contains(record.creator)) return;
  if (!record.options.detached) {
    EndActor(turn, actor, {.reason = "its owner has exited or died"});
  } else if (record.payload.empty() && !Constructed(turn.state, actor)) {
    EndActor(turn, actor, {.reason = "its creator is gone, and alone had its arguments"});
  }
}

}  // namespace

protocol::ActorChanged ViewOf(const State& state, const Actor& actor) {
  const ActorRecord& record = actor.record;
  protocol::ActorChanged view{.actor = record.id,
                              .incarnation = record.incarnation,
                              .reason = record.reason,
                              .unschedulable = record.unschedulable};
  if (record.died_at) {
    view.state = ActorState::kDead;
  } else if (Constructed(state, actor)) {
    view.state = ActorState::kAlive;
  } else if (record.started) {
    view.state = record.incarnation == 0 ? ActorState::kPendingCreation : ActorState::kRestarting;
  }
  if (const Claim* claim = Find(state.claims, actor.epoch)) view.wait = claim->wait;
  const Worker* worker = Find(state.workers, actor.epoch);
  if (worker != nullptr && worker->record.pid != 0) view.worker = AddressOf(worker->record);
  return view;
}

std::string NameOf(const ActorRecord& record) {
  const std::string& name = record.options.name;
  return name.empty() ? record.class_name : fmt::format("{} ({})", name, record.class_name);
}

void CreateActor(Turn& turn, Driver& driver, const protocol::CreateActor& create) {
  State& state = turn.state;
  const DriverId& asker = driver.record.id;
  auto checked = ParseActorOptions(create.options);
  if (!checked.value) return turn.Refuse(asker, create.id, Join(checked.errors));
  ActorOptions& options = *checked.value;
  if (options.space.empty()) options.space = state.jobs.at(driver.record.job).record.spec.space;

  Actor* actor = Find(state.actors, create.actor);
  const ActorId* named = Find(state.actor_names, {options.name, options.space});
  if (actor == nullptr && named != nullptr && options.get_if_exists)
    actor = &state.actors.at(*named);
  if (actor == nullptr) {
    if (const auto obstacle = Obstacle(state, create, options)) {
      return turn.Refuse(asker, create.id, *obstacle);
    }
    actor = &AddActor(turn, {.id = create.actor,
                             .job = driver.record.job,
                             .creator = asker,
                             .options = std::move(options),
                             .class_name = create.class_name.substr(0, kMaxClassNameBytes),
                             .description = create.description});
    turn.Store(actor->record);
  }
  turn.Tell(asker, protocol::Answer{.id = create.id,
                                    .warnings = std::move(checked.warnings),
                                    .actor = HandleOf(actor->record)});
  WatchActor(turn, driver, actor->record.id);
}

void StartActor(Turn& turn, const Driver& driver, const protocol::StartActor& start) {
  State& state = turn.state;
  Actor* actor = Find(state.actors, start.actor);
  if (actor == nullptr) return;
  ActorRecord& record = actor->record;
  if (record.started || record.died_at || record.creator != driver.record.id) return;
  if (start.payload.size() > protocol::kMaxActorPayloadBytes ||
      state.payload_bytes + start.payload.size() > kMaxStoredPayloadBytes) {
    return EndActor(turn, *actor,
                    {.reason = "its class and arguments cannot be stored: the limits are 1 MiB an "
                               "actor and 256 MiB a cluster"});
  }
  record.started = true;
  record.payload = start.payload;
  state.payload_bytes += record.payload.size();
  turn.Store(record);
  turn.actors.insert(record.id);
}

void FindActor(Turn& turn, const Driver& driver, const protocol::FindActor& find) {
  const State& state = turn.state;
  const std::string& space =
      find.space.empty() ? state.jobs.at(driver.record.job).record.spec.space : find.space;
  const ActorId* id = Find(state.actor_names, {find.name, space});
  if (id == nullptr) {
    return turn.Refuse(driver.record.id, find.id,
                       fmt::format("no live actor is named {} in namespace {}",
                                   spec::Quote(find.name), spec::Quote(space)));
  }
  turn.Tell(driver.record.id,
            protocol::Answer{.id = find.id, .actor = HandleOf(state.actors.at(*id).record)});
}

void WatchActor(Turn& turn, const Driver& driver, const ActorId& id) {
  Actor* actor = Find(turn.state.actors, id);
  if (actor == nullptr) {
    return turn.Tell(
        driver.record.id,
        protocol::ActorChanged{.actor = id,
                               .state = ActorState::kDead,
                               .reason = "its owner has exited or died, or it ended long ago"});
  }
  Publish(turn, *actor);
  actor->watchers.insert(driver.record.id);
  turn.Tell(driver.record.id, ViewOf(turn.state, *actor));
}

void KillActor(Turn& turn, const protocol::KillActor& kill) {
  Actor* actor = Find(turn.state.actors, kill.actor);
  if (actor == nullptr) return;
  const Fate fate{.reason = kill.reason.substr(0, kMaxReasonBytes), .ordered = true};
  if (!kill.incarnation) return EndActor(turn, *actor, fate);
  Worker* worker = Find(turn.state.workers, actor->epoch);
  if (worker != nullptr && kill.incarnation == actor->record.incarnation) Stop(turn, *worker, fate);
}

Actor& AddActor(Turn& turn, ActorRecord record) {
  State& state = turn.state;
  const ActorId id = record.id;
  if (record.died_at) {
    state.dead_actors.emplace(*record.died_at, id);
  } else {
    Count(state, record, 1);
    const ActorOptions& options = record.options;
    if (!options.name.empty()) state.actor_names[{options.name, options.space}] = id;
  }
  if (Driver* creator = Find(state.drivers, record.creator)) creator->actors.insert(id);
  turn.actors.insert(id);
  return state.actors[id] = {.record = std::move(record)};
}

void EndActor(Turn& turn, Actor& actor, const Fate& fate) {
  State& state = turn.state;
  ActorRecord& record = actor.record;
  if (record.died_at) return;
  state.actor_names.erase({record.options.name, record.options.space});
  Count(state, record, -1);
  turn.jobs.insert(record.job);
  record = {.id = record.id,
            .creator = record.creator,
            .class_name = record.class_name,
            .incarnation = record.incarnation,
            .reason = fate.reason,
            .died_at = turn.now,
            .unschedulable = fate.ending == Ending::kUnschedulable};
  turn.Store(record);
  state.dead_actors.emplace(turn.now, record.id);
  turn.actors.insert(record.id);

  if (state.claims.contains(actor.epoch)) DropClaim(turn, actor.epoch);
  if (Worker* worker = Find(state.workers, std::exchange(actor.epoch, 0))) Discard(turn, *worker);
}

void NoteActorLostWorker(Turn& turn, const WorkerRecord& worker, const NodeName& avoid) {
  Actor& actor = turn.state.actors.at(worker.holder.value().actor);
  ActorRecord& record = actor.record;
  const Fate& fate = worker.fate.value();
  actor.epoch = 0;
  turn.actors.insert(record.id);
  if (fate.ending == Ending::kGroupRemoved) return EndActor(turn, actor, fate);

  // Its constructor runs only once the worker is known to listen.
  if (worker.pid == 0 && !fate.ordered) {
    if (fate.ending == Ending::kWorkerDied && ++actor.failed_starts == kMaxFailedStarts) {
      return EndActor(turn, actor, fate);
    }
    if (!avoid.empty()) record.avoid = avoid;
    return;
  }
  const int allowed = record.options.max_restarts;
  const bool free = fate.ending == Ending::kPreempted && allowed != 0;
  if (!free && allowed != kUnlimited && record.restarts >= allowed) {
    return EndActor(turn, actor, fate);
  }
  if (!free) ++record.restarts;
  ++record.incarnation;
  ++turn.state.actor_restarts_total;
  record.avoid = avoid;
  record.reason = fate.reason;
  actor.failed_starts = 0;
  turn.Store(record);
}

void ReviewActor(Turn& turn, Actor& actor) {
  State& state = turn.state;
  const ActorRecord& record = actor.record;
  EndIfOrphaned(turn, actor);
  if (record.started && actor.epoch == 0) {
    actor.epoch =
        MakeClaim(turn, {.holder = {.actor = record.id, .incarnation = record.incarnation},
                         .job = record.job,
                         .needs = record.options.needs,
                         .attempt = {.avoid = record.avoid}});
  }
  Publish(turn, actor);

  if (record.died_at && !state.drivers.contains(record.creator)) Forget(turn, actor);
  while (state.dead_actors.size() > kMaxDeadActors) {
    Actor& oldest = state.actors.at(state.dead_actors.begin()->second);
    Publish(turn, oldest);
    Forget(turn, oldest);
  }
}

}  // namespace muster::tasks
