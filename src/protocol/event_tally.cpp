#include "protocol/event_tally.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace muster::protocol {
namespace {

void CountAs(std::vector<EventCount>& counts, const Event& event, std::string_view kind) {
  const auto found = std::ranges::find_if(counts, [&](const EventCount& count) {
    return count.kind == kind && count.app == event.app && count.deployment == event.deployment;
  });
  if (found != counts.end()) {
    ++found->count;
  } else {
    counts.push_back({event.app, event.deployment, std::string(kind), 1});
  }
}

}  // namespace

void CountEvent(EventTally& tally, const Event& event) {
  CountAs(tally.counts, event, event.kind);
  if (event.out_of_memory) CountAs(tally.counts, event, kOutOfMemoryKind);
}

void KeepOnlyPresent(EventTally& tally, const ClusterStatus& status) {
  std::set<std::pair<std::string_view, std::string_view>> present{{"", ""}};
  for (const AppStatus& app : status.apps) {
    const std::string& name = app.submission.config.name;
    present.emplace(name, "");
    for (const DeploymentStatus& deployment : app.deployments) {
      present.emplace(name, deployment.target.launch.deployment);
    }
  }
  std::erase_if(tally.counts, [&](const EventCount& count) {
    return !present.contains({count.app, count.deployment});
  });
}

}  // namespace muster::protocol
