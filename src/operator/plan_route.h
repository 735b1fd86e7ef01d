// POST /plan: takes a change as far as the record that it would make, gets a snapshot from each
// controller, and runs the planner on those, off the loop's thread. Nothing is changed.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "operator/editor.h"
#include "operator/plan_types.h"
#include "operator/router.h"
#include "scheduler/node_room.h"

namespace muster::service {

class PlanRoute {
 public:
  struct Parts {
    Supervisor& supervisor;
    Editor& editor;
    const ChangeStore& changes;
    // For a suspended service, which has no controller to ask. Empty if only one could tell.
    std::function<std::vector<scheduler::Node>()> nodes;
  };

  PlanRoute(net::Loop& loop, Parts parts);

  Route Get();

 private:
  struct Job;
  using JobPointer = std::shared_ptr<Job>;

  void Handle(Call call);
  void Begin(const JobPointer& job, api::DeployPlanRequest request);
  void Begin(const JobPointer& job, const api::DrainPlanRequest& request);
  void Begin(const JobPointer& job, const api::RollbackPlanRequest& request);
  void CopyClusters(const JobPointer& job, PreviewOutcome outcome);
  void Compute(const JobPointer& job, Supervisor::Snapshots snapshots);

  net::Loop& loop_;
  Parts parts_;
  std::vector<std::weak_ptr<Job>> under_way_;
  JobQueue planning_;
};

}  // namespace muster::service
