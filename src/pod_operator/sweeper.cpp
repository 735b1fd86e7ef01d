#include "pod_operator/sweeper.h"

#include <set>

#include "base/log.h"

namespace muster::service {
namespace {

// A cluster's replicas have had their grace by the time that it is deleted.
constexpr Duration kLastGrace = std::chrono::seconds(2);
constexpr Duration kPatienceWithANode = std::chrono::seconds(30);
constexpr Duration kSweepAgainAfter = std::chrono::seconds(10);

}  // namespace

void Sweeper::Sweep(const PodsByName& pods) {
  std::set<std::string> uids;
  for (const auto& [name, pod] : pods) {
    uids.insert(pod.uid);
    const auto [removal, is_new] = removals_.try_emplace(pod.uid, client_.loop());
    if (!is_new) continue;
    removal->second.name = name;
    LogInfo("deleting Pod {}, whose cluster is gone", name);
    Delete(pod.uid);
  }
  std::erase_if(removals_, [&](const auto& removal) { return !uids.contains(removal.first); });
}

void Sweeper::Delete(const std::string& uid) {
  Removal& removal = removals_.at(uid);
  const bool by_force = client_.loop().Now() - removal.since >= kPatienceWithANode;
  const auto on_done = [this, &removal, uid](const kube::Reply& reply) {
    if (!reply.ok() && !reply.missing() && !reply.conflict()) {
      LogWarning("cannot delete Pod {} yet: {}", removal.name, reply.message);
    }
    removal.again.After(kSweepAgainAfter, [this, uid] { Delete(uid); });
  };
  const kube::DeleteOptions options{.uid = uid, .grace = by_force ? Duration::zero() : kLastGrace};
  removal.call = client_.Call(client_.In(kube::kPod).Delete(removal.name, options), on_done);
}

}  // namespace muster::service
