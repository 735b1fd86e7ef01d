#include "cli/progress.h"

#include <utility>

#include "cli/service_text.h"

namespace muster::cli {
namespace {

// An application has a message of its own while a release is being imported, or has failed to be.
// Its deployments are then still those of the release before.
bool FailedInEarlierRelease(const api::Deployment& deployment, const api::Application& app) {
  return deployment.status == "DEPLOY_FAILED" && !OwnMessage(app).empty() &&
         !OwnMessage(deployment, app).empty();
}

}  // namespace

Progress::News Progress::Update(const api::Status& status) {
  const api::Cluster* latest = ClusterWithLatestConfig(status);
  const bool known = latest != nullptr && latest->controller_error.empty();
  News news = known ? AppNews(*latest, status.http) : News{};
  news.progress = ClusterNews(status) + news.progress;
  return news;
}

// A lone cluster is not worth a word.
std::string Progress::ClusterNews(const api::Status& status) {
  Shown before = std::exchange(headlines_, {});
  if (status.clusters.size() < 2) return "";
  std::string lines;
  for (const api::Cluster& cluster : status.clusters) {
    const std::string& headline = headlines_[cluster.id] = ClusterHeadline(cluster);
    if (headline != before[cluster.id]) lines += headline;
  }
  return lines;
}

Progress::News Progress::AppNews(const api::Cluster& cluster, const api::HttpAddress& http) {
  News news;
  std::map<std::string, Shown> before = std::exchange(shown_, {});
  for (const auto& entry : before) {
    if (cluster.applications.contains(entry.first)) continue;
    news.progress += OneLine(entry.first) + ": deleted\n";
  }
  for (const auto& entry : cluster.applications) {
    const std::string& name = entry.first;
    const api::Application& app = entry.second;
    const bool failed = app.status == "DEPLOY_FAILED";
    const Style& style = failed ? failure_style_ : progress_style_;
    const auto is_new = [&](const std::string& subject, const std::string& text) {
      return (shown_[name][subject] = text) != before[name][subject];
    };
    // New notes repeat their headline, since other lines may have come between.
    const auto news_of = [&](const std::string& subject, const std::string& headline,
                             const std::string& notes) -> std::string {
      const bool new_headline = is_new("headline " + subject, headline);
      const bool new_notes = is_new((failed ? "cause " : "notes ") + subject, notes);
      if (new_notes && !notes.empty()) return headline + Indented(notes, "    ");
      return new_headline ? headline : "";
    };

    const std::string summary = news_of("", AppHeadline(name, app, http, style), OwnMessage(app));
    std::string details;
    for (const auto& [deployment_name, deployment] : app.deployments) {
      if (FailedInEarlierRelease(deployment, app)) continue;
      details +=
          news_of(deployment_name,
                  OneLine(name) + "/" + DeploymentHeadline(deployment_name, deployment, style),
                  Indented(OwnMessage(deployment, app), "") + WaitingLines(deployment));
    }
    // An outcome follows the details that led to it.
    const bool outcome = failed || app.status == "RUNNING";
    (failed ? news.failures : news.progress) += outcome ? details + summary : summary + details;
  }
  return news;
}

}  // namespace muster::cli
