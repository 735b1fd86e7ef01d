#include "cli/progress.h"

#include <utility>

namespace muster::cli {

Progress::News Progress::Update(const api::Status& status) {
  News news;
  std::map<std::string, Shown> before = std::exchange(shown_, {});
  for (const auto& entry : before) {
    if (status.applications.contains(entry.first)) continue;
    news.progress += OneLine(entry.first) + ": deleted\n";
  }
  for (const auto& entry : status.applications) {
    const std::string& name = entry.first;
    const api::Application& app = entry.second;
    const bool failed = app.status == "DEPLOY_FAILED";
    const Style& style = failed ? failure_style_ : progress_style_;
    const auto is_new = [&](const std::string& subject, const std::string& text) {
      return (shown_[name][subject] = text) != before[name][subject];
    };

    std::string details;
    for (const auto& [deployment_name, deployment] : app.deployments) {
      const std::string headline =
          OneLine(name) + "/" + DeploymentHeadline(deployment_name, deployment, style);
      const std::string notes = Indented(OwnMessage(deployment, app), "    ") +
                                Indented(WaitingLines(deployment), "    ");
      const bool new_notes = is_new("notes " + deployment_name, notes) && !notes.empty();
      if (is_new("headline " + deployment_name, headline) || new_notes) details += headline;
      if (new_notes) details += notes;
    }
    std::string summary =
        AppHeadline(name, app, status.http, style) + Indented(OwnMessage(app), "    ");
    if (!is_new("", summary)) summary.clear();
    // An outcome follows the details that led to it.
    const bool outcome = failed || app.status == "RUNNING";
    (failed ? news.failures : news.progress) += outcome ? details + summary : summary + details;
  }
  return news;
}

}  // namespace muster::cli
