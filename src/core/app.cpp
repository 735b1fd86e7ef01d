#include "core/app.h"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "base/overloaded.h"
#include "core/autoscaling.h"
#include "core/composition.h"
#include "core/decider.h"
#include "core/failure_text.h"
#include "core/failures.h"
#include "core/identity.h"
#include "core/reconcile.h"
#include "core/rollout.h"
#include "spec/resolve.h"

namespace muster::core {
namespace {

using protocol::Phase;

void Fail(Turn& turn, App& app, std::string cause, std::string import_gist = "") {
  turn.Announce(Severity::kError, "import_failed", app.name(), cause);
  app.intent.failure = std::move(cause);
  app.intent.import_gist = std::move(import_gist);
  turn.Store(app);
}

void EndImport(Turn& turn, App& app) {
  const std::optional<Epoch> epoch = std::exchange(app.intent.import_epoch, std::nullopt);
  if (!epoch) return;
  app.importing = {};
  turn.state.imports.erase(*epoch);
  turn.state.strays.emplace(*epoch, Exit{.released = true});
  turn.Store(app);
  turn.Run(Release{*epoch});
}

void BeginImport(Turn& turn, App& app) {
  EndImport(turn, app);
  app.intent.import_epoch = turn.NewEpoch();
  turn.state.imports.emplace(*app.intent.import_epoch, app.name());
  turn.Store(app);
  RequestImportRoom(turn, app);
}

void Adopt(Turn& turn, App& app, const spec::Release& release) {
  app.intent.docs_path = release.docs_path;
  std::set<Row> released;
  for (const spec::Deployment& target : release.deployments) {
    const Row row = RowOf(released.empty() ? "" : target.launch.deployment);
    released.insert(row);
    const auto [entry, added] = app.deployments.try_emplace(row);
    if (DeploymentRecord& record = entry->second.record; added || record.deleting) {
      record = {.target = target,
                .sizing = {.capacity = app.intent.capacity, .capacity_rose = true}};
    }
    entry->second.record.dropped = false;
    Scope scope(turn, app, row);
    SetTarget(scope, target);
  }
  for (auto& [row, deployment] : app.deployments) {
    if (!released.contains(row)) deployment.record.dropped = true;
  }
}

void Resolve(Turn& turn, App& app, std::string_view description) {
  const auto release = spec::Resolve(app.intent.submission, description);
  for (const std::string& warning : release.warnings) {
    turn.Announce(Severity::kWarning, "config_warning", app.name(), warning);
  }
  if (!release.value) return Fail(turn, app, fmt::to_string(fmt::join(release.errors, "\n")));
  Adopt(turn, app, *release.value);
}

bool HasFailed(const App& app) {
  return !app.intent.failure.empty() || std::ranges::any_of(app.deployments, [](const auto& row) {
    return row.second.record.halted.has_value();
  });
}

void Submit(Turn& turn, App& app, const spec::Submission& submission) {
  AppIntent& intent = app.intent;
  const bool same_import_runs = intent.import_epoch && intent.submission.code == submission.code;
  // Code that is used in place may have been mended since it failed.
  if (HasFailed(app) || (intent.imported && intent.imported->code != submission.code)) {
    intent.imported.reset();
  }
  intent.submission = submission;
  intent.failure.clear();
  intent.import_gist.clear();
  intent.deleting = false;
  app.imports_lost = 0;
  turn.Store(app);
  if (same_import_runs && submission.problem.empty()) return;

  EndImport(turn, app);
  if (!submission.problem.empty()) return Fail(turn, app, submission.problem);
  if (!spec::NeedsImport(submission.code)) return Resolve(turn, app, "");
  if (intent.imported) return Resolve(turn, app, intent.imported->description);
  BeginImport(turn, app);
}

void Delete(Turn& turn, App& app) {
  EndImport(turn, app);
  app.intent.deleting = true;
  app.intent.imported.reset();
  app.intent.proven_prefix.reset();
  for (auto& [row, deployment] : app.deployments) deployment.record.dropped = true;
  turn.Store(app);
}

void HandleImportReport(Turn& turn, App& app, const protocol::RunnerReported& reported) {
  const protocol::Report& report = reported.report;
  const spec::Code& code = app.intent.submission.code;
  if (report.phase == Phase::kIdle) {
    const protocol::Identity identity{.app = app.name(),
                                      .replica = ReplicaIdOf(turn.state.cluster, reported.epoch, 0),
                                      .epoch = reported.epoch};
    turn.Run(SendOrders{.epoch = reported.epoch,
                        .orders = {.term = turn.state.term,
                                   .job = protocol::Job::kImport,
                                   .identity = identity,
                                   .launch = {.code = code}}});
  }
  app.importing = {.report = report};
  if (report.phase != Phase::kExited) return;
  EndImport(turn, app);
  if (report.description.empty()) {
    return Fail(turn, app, spec::At(app.intent.submission.config.origin, report.failure),
                GistOf(report));
  }
  app.intent.imported = {code, report.description};
  Resolve(turn, app, report.description);
}

void HandleImportLoss(Turn& turn, App& app, const std::string& reason) {
  if (++app.imports_lost < kStrikesASlot) return BeginImport(turn, app);
  EndImport(turn, app);
  const std::string cause =
      "The process that imports the application was lost again and again: " + reason;
  Fail(turn, app, cause, SummaryOf(cause));
}

std::map<std::string, int> CountsOf(const std::string& app,
                                    const std::vector<protocol::Scale>& all) {
  std::map<std::string, int> counts;
  for (const protocol::Scale& scale : all) {
    if (scale.app == app) counts[scale.deployment] = scale.replicas;
  }
  return counts;
}

// Returns whether the application's capacity, external scales or floors have changed.
bool NoteSizes(AppIntent& intent, const std::string& app, const protocol::Target& target) {
  const auto wanted =
      std::tuple(target.capacity, CountsOf(app, target.scales), CountsOf(app, target.floors));
  auto noted = std::tie(intent.capacity, intent.scales, intent.floors);
  if (noted == wanted) return false;
  noted = wanted;
  return true;
}

// A release withdraws an external scale, but one that fails must not shrink what serves.
void FollowSizes(Scope& scope) {
  const AppIntent& intent = scope.app.intent;
  const DeploymentRecord& record = scope.deployment.record;
  Sizing sizing = WithCapacity(record.sizing, record.target, intent.capacity);
  const auto floor = intent.floors.find(record.target.launch.deployment);
  sizing = WithFloor(sizing, record.target, floor == intent.floors.end() ? 0 : floor->second);
  const bool released = sizing.capacity != record.sizing.capacity;
  const bool takes_effect = !intent.import_epoch && intent.failure.empty() && !record.halted;
  const auto scale = intent.scales.find(record.target.launch.deployment);
  if (scale != intent.scales.end()) {
    sizing.scale = scale->second;
  } else if (takes_effect) {
    sizing.scale.reset();
  }
  Resize(scope, sizing, released || !sizing.scale ? Resizer::kConfig : Resizer::kAutoscaler);
}

void ReviewApp(Turn& turn, App& app) {
  BeginCompositionReview(turn, app);
  for (auto& [row, deployment] : app.deployments) {
    Scope scope(turn, app, row);
    FollowSizes(scope);
    scope.review_all = true;
    Reconcile(scope);
    Autoscale(scope);
  }
  TidyApp(turn, app);
}

}  // namespace

void ApplyTarget(Turn& turn, const protocol::Target& target) {
  State& state = turn.state;
  state.revision = target.revision;
  state.capacity = target.capacity;
  const bool toggled = std::exchange(state.suspended, target.suspended) != target.suspended;
  std::set<std::string> unlisted;
  for (const auto& [name, app] : state.apps) {
    if (!app.intent.deleting) unlisted.insert(name);
  }
  for (const spec::Submission& submission : target.apps) {
    App& app = state.apps[submission.config.name];
    const bool known = unlisted.erase(submission.config.name) != 0;
    const bool resized = NoteSizes(app.intent, submission.config.name, target);
    const bool resubmitted = !known || app.intent.submission != submission;
    if (resubmitted) Submit(turn, app, submission);
    if (!resized && !resubmitted) continue;
    turn.Store(app);
    ReviewApp(turn, app);
  }
  for (const std::string& name : unlisted) {
    App& app = state.apps.at(name);
    Delete(turn, app);
    ReviewApp(turn, app);
  }
  if (toggled) ReviewAllApps(turn);
}

void RequestImportRoom(Turn& turn, const App& app) {
  turn.Run(Reserve{{.epoch = *app.intent.import_epoch,
                    .bundles = {protocol::Bundle{}},
                    .code = spec::DigestsOf(app.intent.submission.code)}});
}

void HandleImportEvent(Turn& turn, App& app, const protocol::EngineEvent& event) {
  std::visit(Overloaded{
                 [&](const protocol::ReservationWaiting& e) { app.importing.waiting = e; },
                 [&](const protocol::ReservationHeld&) { app.importing.waiting.reset(); },
                 [&](const protocol::ReservationLost& e) { HandleImportLoss(turn, app, e.reason); },
                 [&](const protocol::RunnerReported& e) { HandleImportReport(turn, app, e); },
                 [](const auto&) {},
             },
             event);
  if (!app.intent.import_epoch) ReviewApp(turn, app);
}

void ReviewAllApps(Turn& turn) {
  // A review may erase its application.
  for (auto app = turn.state.apps.begin(); app != turn.state.apps.end();) {
    ReviewApp(turn, app++->second);
  }
}

void TidyApp(Turn& turn, App& app) {
  AppIntent& intent = app.intent;
  AdvanceComposition(turn, app);
  TendDecider(turn, app);

  if (intent.deleting && app.deployments.empty()) {
    turn.Announce(Severity::kInfo, "deleted", app.name(), "The application is deleted.");
    turn.Store(app);
    turn.state.apps.erase(std::string(app.name()));
    return;
  }
  const std::optional<std::string>& prefix = intent.submission.config.route_prefix;
  if (intent.proven_prefix == prefix || intent.import_epoch || !intent.failure.empty()) return;
  if (app.Ingress() == nullptr || !app.Ingress()->Proven()) return;
  intent.proven_prefix = prefix;
  turn.StoreAfterSlots(app);
}

}  // namespace muster::core
