#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/code_survey.h"
#include "cli/commands.h"
#include "cli/json_text.h"
#include "cli/passing_store.h"
#include "cli/target_options.h"
#include "cli/terminal.h"
#include "operator/intake.h"
#include "spec/address.h"
#include "spec/config.h"
#include "spec/environment.h"
#include "spec/parse.h"

namespace muster::cli {
namespace {

struct CheckArguments {
  TargetArguments target;  // It may also be a folder, a Python file or an archive.
  bool kubernetes = false;
};

// In the order of files and lines, and each line once.
class Report {
 public:
  // `text` starts with "FILE:LINE: " if it has a place.
  void Add(const std::string& text, bool is_fault) {
    const std::string place = text.substr(0, text.find(": "));
    const std::size_t colon = place.rfind(':');
    int line = 0;
    std::from_chars(place.data() + (colon + 1), place.data() + place.size(), line);
    entries_.emplace(place.substr(0, colon), line, text, is_fault);
  }

  void Add(const CodeSurvey& survey) {
    for (const CodeFinding& finding : survey.findings) {
      Add(spec::At(finding.place, finding.message), finding.is_fault);
    }
    files_ += survey.files;
  }

  [[nodiscard]] std::size_t CountFaults() const {
    return std::ranges::count_if(entries_, [](const auto& entry) { return std::get<bool>(entry); });
  }

  [[nodiscard]] std::string Text() const {
    std::string lines;
    for (const auto& [file, line, text, is_fault] : entries_) {
      lines += fmt::format("{}: {}\n", is_fault ? "error" : "warning", OneLine(text));
    }
    const std::size_t faults = CountFaults();
    return lines + fmt::format("Read {}. {}\n", Count(files_, "Python file"),
                               faults == 0 ? "Found nothing that would not work."
                                           : Count(faults, "thing") + " would not work.");
  }

  [[nodiscard]] std::string Json() const {
    std::vector<std::string> errors;
    std::vector<std::string> warnings;
    for (const auto& [file, line, text, is_fault] : entries_) {
      (is_fault ? errors : warnings).push_back(text);
    }
    return PrettyJson(FindingsJson(errors, warnings));
  }

 private:
  std::set<std::tuple<std::string, int, std::string, bool>> entries_;
  std::size_t files_ = 0;
};

std::string LabelOf(const std::string& source) {
  if (source.find("://") != std::string::npos) return spec::WithoutSecrets(source);
  const fs::path label = fs::absolute(source).lexically_proximate(fs::current_path());
  return label == "." ? "" : label.string();
}

std::vector<CodePlace> PlacesOf(const service::Intake& app, const service::CodeStore& store) {
  const spec::AppConfig& config = app.config;
  std::vector<CodePlace> places{{.folder = app.code.app_dir}};
  if (!app.code.working_dir.empty()) {
    places = {{store.PathOf(app.code.working_dir),
               LabelOf(config.archive.empty() ? config.working_dir : config.archive)}};
  }
  const std::vector<std::string> modules = spec::ModulesOf(config);
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const fs::path label = LabelOf(modules[i]);
    places.push_back({store.PathOf(app.code.py_modules.at(i)),
                      spec::IsArchive(modules[i]) ? label : label.parent_path()});
  }
  return places;
}

// Reads all of each application's code if it has no import path.
void CheckApps(std::vector<spec::AppConfig> apps, bool ray_alias, Report& report) {
  const PassingStore store;
  const service::ConfigRequest request{.config = {.applications = std::move(apps)}};
  const auto taken = TakeIn(request, service::OwnSurroundings(), store.get(), {});
  for (const service::Intake& app : taken.apps) {
    if (!app.problem.empty()) {
      report.Add(spec::At(app.config.origin, app.problem), /*is_fault=*/true);
      continue;
    }
    const spec::PythonSetup& setup = app.code.setup;
    const CodeSurvey survey =
        SurveyCode({.places = PlacesOf(app, store.get()),
                    .import_path = app.config.import_path,
                    .origin = app.config.origin,
                    .brings_packages = setup.packages || !setup.executable.empty()});
    report.Add(survey);
    if (survey.ray_import.empty() || ray_alias || app.config.ray_alias) continue;
    report.Add(spec::At(survey.ray_import,
                        "this imports ray, so deploy it with --ray-alias or `ray_alias: true`"),
               /*is_fault=*/false);
  }
}

void CheckConfig(const TargetArguments& arguments, spec::Host host, Report& report) {
  const ConfigText text = ReadTarget(arguments);
  spec::Findings findings(text.source);
  std::vector<spec::AppConfig> apps = spec::ReadServeConfig(host, text.text, findings).applications;
  for (const std::string& error : findings.Errors()) report.Add(error, /*is_fault=*/true);
  for (const std::string& warning : findings.Warnings()) report.Add(warning, /*is_fault=*/false);
  std::erase_if(apps, [](const spec::AppConfig& app) { return app.import_path.empty(); });
  CheckApps(std::move(apps), arguments.ray_alias, report);
}

Report Check(const CheckArguments& arguments) {
  const std::string& target = arguments.target.target;
  Report report;
  std::error_code ignored;
  if (spec::IsArchive(target)) {
    CheckApps({{.archive = target}}, arguments.target.ray_alias, report);
  } else if (fs::is_directory(target, ignored)) {
    report.Add(SurveyCode({.places = {{target, LabelOf(target)}}}));
  } else if (target.ends_with(".py") && fs::exists(target, ignored)) {
    const fs::path folder = fs::absolute(target).parent_path();
    report.Add(SurveyCode({.places = {{folder, LabelOf(folder)}},
                           .import_path = fs::path(target).stem().string() + ":"}));
  } else {
    CheckConfig(arguments.target, arguments.kubernetes ? spec::Host::kPods : spec::Host::kMachine,
                report);
  }
  return report;
}

// For the Python SDK: validates the deployment options on standard input.
void CheckOptions() {
  const auto checked = spec::ParseDeploymentOptions(ReadAll(STDIN_FILENO, "standard input"));
  Print(FindingsJson(checked.errors, checked.warnings) + '\n');
}

}  // namespace

void AddCheckCommands(Command& root) {
  Command& check = root.AddCommand("check", "List the Ray names and keys that would not work");
  auto& arguments = check.Own<CheckArguments>();
  AddTargetOptions(check, arguments.target, Presence::kRequired,
                   "What deploy takes; or a folder, a .py file or an archive");
  check.Add({"--kubernetes", &arguments.kubernetes, "Judge the config for Pods"});
  const bool& as_json = check.AddJsonFlag();
  check.notes = "It reads the code, and runs and deploys nothing.";
  check.examples = {"muster check rayservice.yaml --kubernetes",
                    "muster check https://example.com/app.zip"};
  check.action = [&] {
    const Report report = Check(arguments);
    Print(as_json ? report.Json() : report.Text());
    return report.CountFaults() == 0 ? ExitCode::kSuccess : ExitCode::kFailure;
  };
  root.AddCommand("check-options", "").Does(CheckOptions);
}

}  // namespace muster::cli
