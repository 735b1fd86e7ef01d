#include "core/concerns.h"

#include <utility>

#include "core/autoscaling.h"
#include "core/failure_concerns.h"
#include "core/failure_text.h"
#include "core/slot_concerns.h"
#include "protocol/wording.h"

namespace muster::core {
namespace {

using protocol::Concern;

Concern ExplainRefusedRelease(const AppIntent& intent) {
  if (intent.import_gist.empty()) {
    return {.kind = "config_refused",
            .severity = Severity::kError,
            .subject = "the config",
            .cause = SummaryOf(intent.failure),
            .cure = "Mend the config, and deploy again.",
            .detail = DetailOf(intent.failure)};
  }
  return {.kind = "import_failed",
          .severity = Severity::kError,
          .subject = "the import",
          .cause = intent.import_gist,
          .cure = "Mend the code or its import_path, or install what it needs, and deploy again.",
          .detail = DetailOf(intent.failure)};
}

Concern ExplainImport(const ImportProgress& progress, Time now) {
  Concern concern{.kind = "starting", .cause = "It is starting.", .cure = protocol::kOnlyWait};
  if (progress.waiting) concern = ExplainWait(*progress.waiting);
  if (progress.report && progress.report->phase == protocol::Phase::kStarting) {
    concern = ExplainStart(*progress.report, spec::Tuning{}.startup_timeout, now);
  }
  concern.subject = "the import";
  return concern;
}

void ExplainSize(const State& state, const Deployment& deployment, ConcernList& list) {
  const auto add = [&](Concern concern) {
    concern.subject = "its size";
    list.Add(std::move(concern));
  };
  if (const std::string& fault = deployment.autoscaler.advice.fault; !fault.empty()) {
    add({.kind = "policy_failed",
         .severity = Severity::kWarning,
         .cause = "It keeps its size. " + SummaryOf(fault),
         .cure = "Mend the autoscaling policy, and deploy again.",
         .detail = DetailOf(fault)});
  }
  if (HeldAtZero(deployment)) {
    add({.kind = "held_at_zero",
         .cause = "It is to have no replica, so its requests queue.",
         .cure = "Raise target_capacity, or give it a replica by the scale route."});
  }
  if (state.suspended) {
    add({.kind = "suspended",
         .cause = "Its cluster is stopping all its replicas.",
         .cure = protocol::kOnlyWait});
  } else if (deployment.record.dropped && !deployment.record.deleting) {
    add({.kind = "awaits_callers",
         .cause = "The release drops it, but replicas of an earlier one may still call it.",
         .cure = "Wait until its callers are updated, or cure what holds them up."});
  }
}

std::vector<Concern> ExplainDeployment(const State& state, const Deployment& deployment, Time now) {
  ConcernList list;
  ExplainFailures(deployment, now, list);
  for (const auto& [ranks, slot] : deployment.slots)
    ExplainSlot(state, deployment, slot, now, list);
  ExplainSize(state, deployment, list);
  return std::move(list).Finish();
}

}  // namespace

std::vector<Concern> ConcernsOf(const State& state, Time now) {
  std::vector<Concern> concerns;
  for (const auto& [name, app] : state.apps) {
    const auto add = [&](Concern concern, const std::string& deployment) {
      concern.cluster = state.cluster;
      concern.app = app.name();
      concern.deployment = deployment;
      concerns.push_back(std::move(concern));
    };
    if (!app.intent.failure.empty() && !app.intent.deleting) {
      add(ExplainRefusedRelease(app.intent), "");
    }
    if (app.intent.import_epoch) add(ExplainImport(app.importing, now), "");
    for (const auto& [row, deployment] : app.deployments) {
      if (deployment.record.deleting && deployment.slots.empty()) continue;
      for (Concern& concern : ExplainDeployment(state, deployment, now)) {
        add(std::move(concern), deployment.record.target.launch.deployment);
      }
    }
  }
  protocol::SortWorstFirst(concerns);
  return concerns;
}

}  // namespace muster::core
