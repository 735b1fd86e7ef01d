#include "operator/plan_views.h"

#include <map>
#include <utility>

#include "operator/api_views.h"
#include "plan/wording.h"

namespace muster::service {
namespace {

std::vector<api::PlannedPlacement> PlacementsOf(const plan::Change& change) {
  std::map<std::pair<NodeName, NodeName>, std::vector<plan::Replica>> by_nodes;
  for (const plan::Replica& replica : change.replicas) {
    by_nodes[{replica.from, replica.to}].push_back(replica);
  }
  std::vector<api::PlannedPlacement> placements;
  for (const auto& [nodes, replicas] : by_nodes) {
    api::PlannedPlacement& placement = placements.emplace_back();
    placement.ranks = plan::RankList(replicas);
    if (!nodes.first.empty()) placement.from = nodes.first;
    if (!nodes.second.empty()) placement.to = nodes.second;
  }
  return placements;
}

}  // namespace

api::Plan ViewOf(const plan::Plan& plan) {
  api::Plan view{.summary = plan::SummaryOf(plan),
                 .spare = ViewOf(plan.spare),
                 .missing = ViewOf(plan.missing),
                 .exact = !plan.races,
                 .warnings = plan.warnings};
  for (const plan::Change& change : plan.changes) {
    view.changes.push_back({.cluster = change.cluster,
                            .app = change.app,
                            .deployment = change.deployment,
                            .action = plan::NameOf(change.action),
                            .replicas = static_cast<int>(change.replicas.size()),
                            .ranks = plan::RankList(change.replicas),
                            .note = plan::NoteOf(change),
                            .placements = PlacementsOf(change)});
  }
  for (const spec::Submission& app : plan.unimported) {
    view.unimported.push_back({app.config.name, app.code.app_dir});
  }
  return view;
}

}  // namespace muster::service
