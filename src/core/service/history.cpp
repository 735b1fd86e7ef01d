#include "service/history.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "base/json.h"
#include "service/refusal.h"

namespace muster::service {
namespace {

// A restart is the same config again, unless serve.run made it.
spec::Submission Substance(const spec::Submission& submission) {
  spec::Submission app = Essence(submission);
  if (app.declarative) app.code.restarts = 0;
  return app;
}

// Whether a rollback from one to the other would be pointless.
bool SameSubstance(const Intent& left, const Intent& right) {
  const auto settings = [](const Intent& intent) {
    return std::tie(intent.http, intent.target_capacity, intent.cluster);
  };
  return settings(left) == settings(right) &&
         std::ranges::equal(left.apps, right.apps, {}, Substance, Substance);
}

// The earlier keys, but those of `service` other than the cluster config stay as they are.
spec::JsonText SubmittedAfterRollback(const Intent& present, const Intent& earlier) {
  using nlohmann::json;
  json after = json::parse(earlier.submitted);
  json service = json::parse(present.submitted).value("service", json::object());
  service.erase("rayClusterConfig");
  if (const json::json_pointer cluster("/service/rayClusterConfig"); after.contains(cluster)) {
    service["rayClusterConfig"] = after[cluster];
  }
  after.erase("service");
  if (!service.empty()) after["service"] = std::move(service);
  return Dump(after);
}

const Revision& Find(const ServiceRecord& record, std::optional<std::int64_t> revision) {
  const std::vector<Revision>& history = record.history;
  if (history.size() < (revision ? 1 : 2)) {
    throw Refusal(Refusal::Kind::kConflict, "there is no earlier revision to roll back to");
  }
  if (!revision) return history[history.size() - 2];
  if (*revision < history.front().number || *revision > record.revision) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("there is no revision {}: the history holds {} to {}", *revision,
                              history.front().number, record.revision));
  }
  return *std::prev(std::ranges::upper_bound(history, *revision, {}, &Revision::number));
}

}  // namespace

spec::Submission Essence(spec::Submission app) {
  app.revision = 0;
  app.submitted_at = {};
  app.config.origin.clear();
  for (auto& deployment : app.config.deployments) deployment.origin.clear();
  return app;
}

bool Repeats(const Intent& left, const Intent& right) {
  return SameSubstance(left, right) && left.service == right.service &&
         std::ranges::equal(left.apps, right.apps, {}, Essence, Essence);
}

void Remember(ServiceRecord& record, std::string cause, Time now) {
  std::vector<Revision>& history = record.history;
  if (!history.empty() && SameSubstance(history.back().intent, record.intent)) {
    history.back().intent = record.intent;
    return;
  }
  if (history.size() >= kMaxHistory) history.erase(history.begin());
  history.push_back({record.revision, now, std::move(cause), record.intent});
}

Revision Recall(const ServiceRecord& record, std::optional<std::int64_t> revision) {
  Revision earlier = Find(record, revision);
  earlier.intent.service = record.intent.service;
  // The rest of it is from `kubernetes`, which stays.
  spec::PodConfig& pods = earlier.intent.cluster.pods;
  spec::PodConfig recalled = std::exchange(pods, record.intent.cluster.pods);
  pods.groups = std::move(recalled.groups);
  pods.resource_names = std::move(recalled.resource_names);
  earlier.intent.submitted = SubmittedAfterRollback(record.intent, earlier.intent);
  return earlier;
}

}  // namespace muster::service
