#include "spec/resolve.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

constexpr std::size_t kMaxStraysNamed = 100;

// A deployment as its code declares it.
struct Declared {
  std::string name;
  Value options{.kind = Kind::kMap};
  bool reconfigurable = false;
  std::vector<std::string> callees;
};

struct Description {
  std::vector<Declared> deployments;
  std::optional<std::string> docs_path;
};

void ReadCodeOptions(const Field& field, Value& options) {
  CheckCodeOptions(field);
  options = field.value();
}

void ReadDeclared(const Field& field, std::vector<Declared>& deployments) {
  field.ForEachItem("a deployment", [&](const Field& item) {
    Declared& declared = deployments.emplace_back();
    item.ReadKeys({
        {"name", Name(declared.name), Use::kRequired},
        {"options", With(ReadCodeOptions, declared.options)},
        {"reconfigurable", Boolean(declared.reconfigurable)},
        {"callees", TextList(declared.callees)},
    });
    if (std::ranges::count(deployments, declared.name, &Declared::name) > 1) {
      item.Error("named " + Quote(declared.name) + " is already declared");
    }
  });
}

void ReadDescription(const Field& field, Description& description) {
  field.ReadKeys({
      {"deployments", With(ReadDeclared, description.deployments), Use::kRequired},
      {"docs_path", [&](const Field& path) { description.docs_path = path.AsText(); }},
  });
}

Checked<Description> Describe(const Submission& submission, std::string_view description) {
  if (NeedsImport(submission.code)) {
    return Parse(description, "", "the application's description", ReadDescription);
  }
  Description commands;
  for (const auto& entry : submission.config.deployments) {
    commands.deployments.push_back({.name = entry.name});
  }
  return {.value = std::move(commands)};
}

// Lays the file's options over the code's, and checks the result.
Checked<Deployment> Settle(Declared declared, const Submission& submission) {
  const AppConfig& app = submission.config;
  const auto entry = std::ranges::find(app.deployments, declared.name, &DeploymentOverride::name);
  const DeploymentOverride from_file =
      entry == app.deployments.end() ? DeploymentOverride{} : *entry;
  Findings findings("");
  Value overrides = ReadDocument(from_file.options, findings).value_or(Value{});
  const Field options(declared.options, "it", findings);
  Overlay(options, Field(overrides, "it", findings));
  // The file and the code have each had their own warnings.
  std::vector<std::string> warnings = findings.Warnings();

  Deployment deployment{.launch = {.code = CodeToOverlay(submission)}};
  ReadDeployment(options, Source::kAll, deployment);
  SettleModules(options, submission, deployment.launch.code);
  deployment.launch.deployment = declared.name;
  deployment.launch.callees = declared.callees;
  if (!deployment.tuning.logging_config) deployment.tuning.logging_config = app.logging_config;
  if (app.external_scaler_enabled && deployment.policy.autoscaling) options.Error(kScaledTwice);
  const std::optional<Autoscaling>& autoscaling = deployment.policy.autoscaling;
  if (autoscaling &&
      autoscaling->target_ongoing_requests > deployment.tuning.max_ongoing_requests) {
    warnings.emplace_back(
        "its target_ongoing_requests is above its max_ongoing_requests, so it grows only once "
        "requests queue");
  }

  const auto attribute = [&](std::vector<std::string> messages) {
    for (std::string& message : messages) {
      message =
          At(from_file.origin, fmt::format("deployment {}: {}", Quote(declared.name), message));
    }
    return messages;
  };
  Checked<Deployment> settled{.errors = attribute(findings.Errors()),
                              .warnings = attribute(warnings)};
  if (deployment.tuning.user_config && !declared.reconfigurable) {
    settled.errors.push_back(
        At(overrides.Find("user_config") != nullptr ? from_file.origin : "",
           fmt::format("deployment {} has a user_config, which needs a class with a "
                       "'reconfigure' method",
                       Quote(declared.name))));
  }
  if (settled.errors.empty()) settled.value = std::move(deployment);
  return settled;
}

void ReportStrayOverrides(const AppConfig& app, const Description& description,
                          std::vector<std::string>& errors) {
  std::vector<std::string_view> names;
  names.reserve(description.deployments.size());
  for (const Declared& declared : description.deployments) names.emplace_back(declared.name);
  for (const DeploymentOverride& entry : app.deployments) {
    if (errors.size() == kMaxStraysNamed) return;
    if (std::ranges::find(names, entry.name) != names.end()) continue;
    errors.push_back(
        At(entry.origin, fmt::format("application {} has no deployment {}; {}", Quote(app.name),
                                     Quote(entry.name), SuggestNearest(entry.name, names))));
  }
}

}  // namespace

bool NeedsImport(const Code& code) { return !code.import_path.empty() || !code.pickle.empty(); }

Checked<Release> Resolve(const Submission& submission, std::string_view description) {
  auto [described, errors, warnings] = Describe(submission, description);
  if (described && described->deployments.empty()) {
    errors.emplace_back("the application has no deployment");
  }
  if (!described || !errors.empty()) return {.errors = errors, .warnings = warnings};

  const AppConfig& app = submission.config;
  ReportStrayOverrides(app, *described, errors);
  Release release{.docs_path = described->docs_path};
  for (Declared& declared : described->deployments) {
    Checked<Deployment> settled = Settle(std::move(declared), submission);
    std::ranges::move(settled.errors, std::back_inserter(errors));
    std::ranges::move(settled.warnings, std::back_inserter(warnings));
    if (!settled.value) continue;
    release.deployments.push_back(std::move(*settled.value));
  }
  if (!errors.empty()) return {.errors = errors, .warnings = warnings};
  return {.value = std::move(release), .warnings = warnings};
}

}  // namespace muster::spec
