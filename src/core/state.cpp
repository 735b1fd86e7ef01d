#include "core/state.h"

#include <algorithm>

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

int Deployment::WantedSlots() const {
  const spec::Deployment* wanted = Wanted();
  return wanted != nullptr ? wanted->policy.num_replicas / kGangSize : 0;
}

bool Deployment::Proven() const {
  return record.last_good && record.last_good->tuning == record.target.tuning &&
         record.last_good->launch == record.target.launch;
}

const Deployment* App::Ingress() const {
  const auto found = deployments.find(Row(kIngress));
  return found == deployments.end() || found->second.record.deleting ? nullptr : &found->second;
}

}  // namespace muster::core
