#include "service/history.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include <fmt/core.h>

#include "service/refusal.h"

namespace muster::service {
namespace {

bool SameConfig(const Intent& left, const Intent& right) {
  const auto settings = [](const Intent& intent) {
    return std::tie(intent.http, intent.target_capacity, intent.service, intent.cluster);
  };
  return settings(left) == settings(right) &&
         std::ranges::equal(left.apps, right.apps, {}, Essence, Essence);
}

}  // namespace

spec::Submission Essence(spec::Submission app) {
  app.revision = 0;
  app.submitted_at = {};
  app.config.origin.clear();
  for (auto& deployment : app.config.deployments) deployment.origin.clear();
  return app;
}

bool Remember(ServiceRecord& record, std::string cause, Time now) {
  std::vector<Revision>& history = record.history;
  if (!history.empty() && SameConfig(history.back().intent, record.intent)) return false;
  if (history.size() >= kMaxHistory) history.erase(history.begin());
  history.push_back({record.revision, now, std::move(cause), record.intent});
  return true;
}

Revision Recall(const ServiceRecord& record, std::optional<std::int64_t> revision) {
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

}  // namespace muster::service
