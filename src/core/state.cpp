#include "core/state.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"

namespace muster::core {

std::vector<const Gang*> Slot::Gangs() const {
  std::vector<const Gang*> gangs;
  gangs.reserve(stopping.size() + 2);
  if (serving) gangs.push_back(&*serving);
  if (successor) gangs.push_back(&*successor);
  for (const Gang& gang : stopping) gangs.push_back(&gang);
  return gangs;
}

Gang& Slot::GangOf(Epoch epoch) {
  if (serving && serving->epoch() == epoch) return *serving;
  if (successor && successor->epoch() == epoch) return *successor;
  const auto found = std::ranges::find(stopping, epoch, &Gang::epoch);
  Require(found != stopping.end(), "a gang is in the slot that the index names");
  return *found;
}

const spec::Deployment* Deployment::Wanted() const {
  if (record.deleting || suspended) return nullptr;
  if (!record.halted) return &record.target;
  return record.last_good ? &*record.last_good : nullptr;
}

int Deployment::WantedReplicas() const {
  const spec::Deployment* wanted = Wanted();
  return wanted != nullptr ? ReplicasOf(*wanted, record.sizing) : 0;
}

int Deployment::WantedSlots() const {
  const spec::Deployment* wanted = Wanted();
  return wanted != nullptr ? WantedReplicas() / wanted->launch.GangSize() : 0;
}

bool Deployment::Wants(const Slot& slot) const {
  return slot.ranks.first < WantedReplicas() && slot.ranks.count == Wanted()->launch.GangSize();
}

const Slot* Deployment::WantedSlotOf(int rank) const {
  if (rank >= WantedReplicas()) return nullptr;
  return &slots.at(Ranks::Around(rank, Wanted()->launch.GangSize()));
}

std::vector<const Slot*> Deployment::Overlapping(const Slot& slot) const {
  std::vector<const Slot*> found;
  if (slots.begin()->first.count == slots.rbegin()->first.count) return found;
  for (auto size = slots.begin(); size != slots.end();) {
    const int count = size->first.count;
    size = slots.lower_bound({.count = count + 1});
    if (count == slot.ranks.count) continue;
    for (auto other = slots.lower_bound(Ranks::Around(slot.ranks.first, count));
         other != size && other->first.first < slot.ranks.end(); ++other) {
      found.push_back(&other->second);
    }
  }
  return found;
}

std::vector<const Slot*> Deployment::Servers(const Slot& slot) const {
  std::vector<const Slot*> servers = Overlapping(slot);
  std::erase_if(servers, [](const Slot* other) { return !other->serving; });
  if (slot.serving) servers.push_back(&slot);
  return servers;
}

std::vector<const Gang*> Deployment::Forerunners(const Slot& slot) const {
  std::vector<const Gang*> gangs = slot.Gangs();
  std::erase_if(gangs, [&](const Gang* gang) { return slot.IsSuccessor(*gang); });
  for (const Slot* other : Overlapping(slot)) {
    std::ranges::copy(other->Gangs(), std::back_inserter(gangs));
  }
  return gangs;
}

bool Deployment::Proven() const {
  return record.last_good && record.last_good->tuning == record.target.tuning &&
         record.last_good->launch == record.target.launch;
}

void NoteTiming(protocol::Timings& timings, Duration took, int replicas) {
  const auto& bounds = protocol::Timings::kBoundsMs;
  timings.counts[std::ranges::lower_bound(bounds, took.count()) - bounds.begin()] += replicas;
  timings.total += took * replicas;
}

const Deployment* App::Ingress() const {
  const auto found = deployments.find(Row(kIngress));
  return found == deployments.end() || found->second.record.deleting ? nullptr : &found->second;
}

}  // namespace muster::core
