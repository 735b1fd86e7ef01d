#include "spec/resolve.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

// A deployment as its code declares it.
struct Declared {
  std::string name;
  Value options{.kind = Kind::kMap};
  bool reconfigurable = false;
};

struct Description {
  std::vector<Declared> deployments;
  std::optional<std::string> docs_path;
};

void ReadCodeOptions(const Field& field, Value& options) {
  Deployment unused;
  ReadPythonDeployment(field, unused);
  options = field.value();
}

void ReadDeclared(const Field& field, std::vector<Declared>& deployments) {
  field.ForEachItem("a deployment", [&](const Field& item) {
    Declared& declared = deployments.emplace_back();
    item.ReadKeys({
        {"name", Name(declared.name), Use::kRequired},
        {"options", With(ReadCodeOptions, declared.options)},
        {"reconfigurable", Boolean(declared.reconfigurable)},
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

// Each key of the file replaces the code's whole. Faults go to `errors`.
Deployment Settle(Declared declared, const DeploymentOverride& from_file,
                  std::vector<std::string>& errors) {
  Findings findings("");
  Value overrides = ReadDocument(from_file.options, findings).value_or(Value{});
  const bool file_sets_user_config = overrides.Find("user_config") != nullptr;
  for (Value& entry : overrides.children) {
    declared.options.Erase(entry.key);
    declared.options.children.push_back(std::move(entry));
  }

  Deployment deployment;
  ReadDeployment(Field(declared.options, "the options", findings), deployment);
  deployment.launch.deployment = declared.name;
  for (const std::string& error : findings.Errors()) {
    errors.push_back(At(from_file.origin, error));
  }
  if (deployment.tuning.user_config && !declared.reconfigurable) {
    errors.push_back(At(file_sets_user_config ? from_file.origin : "",
                        fmt::format("deployment {} has a user_config, which needs a class with a "
                                    "'reconfigure' method",
                                    Quote(declared.name))));
  }
  return deployment;
}

void ReportStrayOverrides(const AppConfig& app, const Description& description,
                          std::vector<std::string>& errors) {
  std::vector<std::string_view> names;
  names.reserve(description.deployments.size());
  for (const Declared& declared : description.deployments) names.emplace_back(declared.name);
  for (const DeploymentOverride& entry : app.deployments) {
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
    const auto entry = std::ranges::find(app.deployments, declared.name, &DeploymentOverride::name);
    release.deployments.push_back(
        Settle(std::move(declared), entry == app.deployments.end() ? DeploymentOverride{} : *entry,
               errors));
    release.deployments.back().launch.code = submission.code;
  }
  if (!errors.empty()) return {.errors = errors, .warnings = warnings};
  return {.value = std::move(release), .warnings = warnings};
}

}  // namespace muster::spec
