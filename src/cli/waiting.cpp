#include "cli/waiting.h"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "cli/progress.h"
#include "cli/service_text.h"
#include "operator/patience.h"

namespace muster::cli {
namespace {

bool IsDeleting(const std::pair<const std::string, api::Application>& app) {
  return app.second.status == "DELETING";
}

std::string WhatWaits(api::Status status) {
  std::string notes;
  for (api::Cluster& cluster : status.clusters) {
    std::erase_if(cluster.applications,
                  [](const auto& app) { return app.second.status == "RUNNING"; });
    notes += Indented(cluster.controller_error, "");
  }
  std::erase_if(status.conditions, [](const auto& condition) { return condition.type == "Ready"; });
  return Progress({}, {}).Update(status).progress + notes + ConditionLines(status);
}

void AwaitStatus(const Client& client, double timeout_s,
                 const std::function<bool(const api::Status&)>& done) {
  const Duration timeout = FromSeconds(timeout_s);
  api::Status last;
  std::string obstacle;
  const auto ask = [&] {
    try {
      last = client.Status(std::clamp(timeout, kShortestCall, Client::kGetTimeout));
      obstacle.clear();
    } catch (const Unavailable& error) {
      obstacle = error.what();
      return false;
    }
    return done(last);
  };
  if (service::PollUntil(ask, timeout)) return;
  throw CodedError(
      ExitCode::kTimeout,
      fmt::format("timed out after {} s; Muster goes on trying. Still waiting for:\n{}{}",
                  timeout_s, WhatWaits(std::move(last)), obstacle));
}

// Throws Error if one has failed.
bool AllRun(const api::Cluster& cluster, const std::set<std::string>& names) {
  bool running = true;
  for (const std::string& name : names) {
    const auto found = cluster.applications.find(name);
    if (found == cluster.applications.end() || IsDeleting(*found)) {
      throw Error(fmt::format("application '{}' was deleted while it was being deployed", name));
    }
    if (found->second.status == "DEPLOY_FAILED") {
      throw Error(fmt::format("application '{}' failed to deploy{}", name,
                              cluster.role == "pending" ? " in the new cluster" : ""));
    }
    running = running && found->second.status == "RUNNING";
  }
  return running && std::ranges::none_of(cluster.applications, IsDeleting);
}

// Leaves out the applications of others, and a status from before the release.
api::Status Concerning(const Release& release, api::Status status) {
  for (api::Cluster& cluster : status.clusters) {
    if (cluster.revision < release.revision) cluster.has_latest_config = false;
    std::erase_if(cluster.applications, [&](const auto& app) {
      return !release.apps.contains(app.first) && !IsDeleting(app);
    });
  }
  return status;
}

}  // namespace

bool IsDeployed(const api::Status& status, const Release& release) {
  if (const api::Condition* failure = Holding(status, "UpgradeFailed")) {
    throw Error("the upgrade failed, and traffic returns to the old cluster. " + failure->message);
  }
  if (Holding(status, "Suspended") != nullptr) return true;
  const api::Cluster* latest = ClusterWithLatestConfig(status);
  if (latest == nullptr || !latest->controller_error.empty() ||
      latest->revision < release.revision) {
    return false;
  }
  return AllRun(*latest, release.apps) && latest->role == "active" &&
         Holding(status, "UpgradeInProgress") == nullptr &&
         Holding(status, "RollbackInProgress") == nullptr;
}

void AwaitRelease(const Client& client, const Release& release, double timeout_s) {
  Progress progress(Style::For(STDOUT_FILENO), Style::For(STDERR_FILENO));
  AwaitStatus(client, timeout_s, [&](const api::Status& status) {
    const Progress::News news = progress.Update(Concerning(release, status));
    Print(news.progress);
    PrintAside(news.failures);
    if (Holding(status, "Suspended") != nullptr) Print("The service is suspended.\n");
    return IsDeployed(status, release);
  });
}

void AwaitDeletion(const Client& client, const std::string& app) {
  const auto is_rid_of_it = [&](const api::Cluster& cluster) {
    if (!IsInService(cluster)) return true;
    const auto found = cluster.applications.find(app);
    return cluster.controller_error.empty() &&
           (found == cluster.applications.end() || !IsDeleting(*found));
  };
  AwaitStatus(client, kDefaultWaitSeconds, [&](const api::Status& status) {
    return std::ranges::all_of(status.clusters, is_rid_of_it);
  });
}

}  // namespace muster::cli
