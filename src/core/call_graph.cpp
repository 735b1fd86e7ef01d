#include "core/call_graph.h"

#include <algorithm>

namespace muster::core {

std::vector<Row> CalleesOf(const App& app, const spec::Launch& launch) {
  std::vector<Row> rows;
  for (const std::string& name : launch.callees) {
    if (Row row = RowOf(name); app.deployments.contains(row)) rows.push_back(std::move(row));
  }
  return rows;
}

CallGraph::CallGraph(const App& app, Callers callers) {
  const auto add = [&](std::set<Row>& callees, const spec::Launch& launch) {
    for (Row& callee : CalleesOf(app, launch)) callees.insert(std::move(callee));
  };
  for (const auto& [row, deployment] : app.deployments) {
    std::set<Row>& callees = callees_[row];
    if (const spec::Deployment* wanted = deployment.Wanted()) add(callees, wanted->launch);
    if (callers == Callers::kPresent) {
      for (const auto& [ranks, slot] : deployment.slots) {
        for (const Gang* gang : slot.Gangs()) add(callees, gang->record.launch);
      }
    }
    std::set<Row>& possible = possible_callees_[row] = callees;
    add(possible, deployment.record.target.launch);
    if (deployment.record.last_good) add(possible, deployment.record.last_good->launch);
  }
}

bool CallGraph::IsNeeded(const Row& row, const std::set<Row>& leaving) const {
  std::set<Row> reached{row};
  for (std::vector<Row> next{row}; !next.empty();) {
    const std::set<Row>& callees = possible_callees_.at(next.back());
    next.pop_back();
    for (const Row& callee : callees) {
      if (leaving.contains(callee) && reached.insert(callee).second) next.push_back(callee);
    }
  }
  return std::ranges::any_of(callees_, [&](const auto& caller) {
    return !reached.contains(caller.first) && caller.second.contains(row);
  });
}

}  // namespace muster::core
