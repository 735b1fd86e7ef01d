#include "tasks/record_checks.h"

#include <iterator>
#include <map>
#include <variant>

#include "core/record_checks.h"
#include "scheduler/node_room.h"
#include "tasks/step.h"

namespace muster::tasks {
namespace {

using core::RecordCheck;
using GroupsById = std::map<GroupId, const GroupRecord*>;

void CheckAmounts(const RecordCheck& check, const spec::Resources& resources) {
  for (const auto& [name, amount] : resources) {
    check.InRange(name, amount, 1, name == scheduler::kGpu ? 1024.0 * spec::kResourceUnit : 1e18);
  }
}

void CheckGroup(const RecordCheck& check, const GroupRecord& group) {
  const std::size_t bundles = group.options.bundles.size();
  check.That(group.spots.size() == bundles && group.options.selectors.size() == bundles,
             "each bundle has a place and a selector");
  for (const spec::Resources& bundle : group.options.bundles) CheckAmounts(check, bundle);
}

void CheckWorker(const RecordCheck& check, const WorkerRecord& worker, const GroupsById& groups) {
  check.That(IsTaskEpoch(worker.epoch), "a worker has the epoch of a task");
  CheckAmounts(check, worker.resources);
  if (!worker.berth) return;
  const auto group = groups.find(worker.berth->group);
  check.That(group != groups.end(), "a placement group outlives its workers");
  const std::vector<spec::Resources>& bundles = group->second->options.bundles;
  check.InRange("its bundle", worker.berth->bundle, 0, std::ssize(bundles) - 1);
  const auto amount = scheduler::AmountOf(bundles[worker.berth->bundle], scheduler::kGpu);
  const auto gpus = (amount + spec::kResourceUnit - 1) / spec::kResourceUnit;
  for (const int gpu : worker.berth->gpus) check.InRange("a GPU", gpu, 0, gpus - 1);
}

void CheckActor(const RecordCheck& check, const ActorRecord& actor) {
  check.That(IsId(actor.id), "an actor has an id");
  check.Counter("incarnation", actor.incarnation);
  check.Counter("restarts", actor.restarts);
  CheckAmounts(check, actor.options.needs.resources);
  check.That(actor.died_at || !actor.options.needs.tiers.empty(), "a live actor has a selector");
}

}  // namespace

void CheckRecords(const std::vector<Record>& records) {
  GroupsById groups;
  for (const Record& record : records) {
    if (const auto* group = std::get_if<GroupRecord>(&record)) {
      CheckGroup(RecordCheck(KeyOf(record)), *group);
      groups[group->id] = group;
    }
  }
  for (const Record& record : records) {
    const RecordCheck check(KeyOf(record));
    if (const auto* worker = std::get_if<WorkerRecord>(&record)) {
      CheckWorker(check, *worker, groups);
    }
    if (const auto* actor = std::get_if<ActorRecord>(&record)) CheckActor(check, *actor);
  }
}

}  // namespace muster::tasks
