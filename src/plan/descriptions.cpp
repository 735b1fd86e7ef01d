#include "plan/descriptions.h"

#include <fmt/core.h>

#include "base/json.h"
#include "spec/findings.h"
#include "spec/resolve.h"

namespace muster::plan {
namespace {

// Code that is used in place may have been edited since.
bool StillHolds(const core::Imported& kept, const spec::Code& code) {
  if (!code.pickle.empty()) return kept.code.pickle == code.pickle;
  return !code.working_dir.empty() && kept.code == code;
}

std::string DescribeEntries(const spec::AppConfig& config) {
  nlohmann::json deployments = nlohmann::json::array();
  const auto add = [&](const std::string& name) {
    deployments.push_back({{"name", name}, {"reconfigurable", true}});
  };
  for (const spec::DeploymentOverride& entry : config.deployments) add(entry.name);
  if (deployments.empty()) add("Ingress");
  return Dump({{"deployments", deployments}});
}

}  // namespace

Descriptions::Descriptions(const Question& question) : given_(question.descriptions) {
  for (const Snapshot& cluster : question.clusters) {
    for (const core::Record& record : cluster.records) {
      const auto* app = std::get_if<core::AppRecord>(&record);
      if (app == nullptr || !app->intent.imported) continue;
      kept_[app->intent.submission.config.name] = *app->intent.imported;
    }
  }
}

std::string Descriptions::Of(const spec::Submission& submission) {
  const spec::AppConfig& config = submission.config;
  if (given_.contains(config.name)) return given_.at(config.name);
  if (const auto found = kept_.find(config.name); found != kept_.end()) {
    const core::Imported& kept = found->second;
    if (StillHolds(kept, submission.code)) return kept.description;
    if (spec::Resolve(submission, kept.description).value) {
      guesses_[config.name] = {submission, "the deployments and options that its code has now"};
      return kept.description;
    }
  }
  guesses_[config.name] = {
      submission, config.deployments.empty()
                      ? "one deployment, called Ingress here, with the default options"
                      : "just the deployments that the config lists, with no options set in code"};
  return DescribeEntries(config);
}

void Descriptions::Confess(Plan& plan) const {
  for (const auto& [app, guess] : guesses_) {
    plan.warnings.push_back(
        fmt::format("The code of application {} was not imported, so the plan assumes {}.",
                    spec::Quote(app), guess.assumption));
    const spec::Code& code = guess.submission.code;
    if (!code.import_path.empty() && !code.python.empty()) {
      plan.unimported.push_back(guess.submission);
    }
  }
}

}  // namespace muster::plan
