#include "cli/code_survey.h"

#include <utility>

#include "base/json.h"
#include "cli/python_tool.h"
#include "spec/parse.h"
#include "tasks/options.h"

namespace muster::cli {
namespace {

// One keyword of a decorator or of .options(), as far as the source tells its value.
struct SketchedOption {
  std::string place;
  std::string kind;
  std::string text;
};
MUSTER_FIELDS(SketchedOption, place, kind, text)

struct SurveyAnswer {
  std::vector<CodeFinding> findings;
  std::vector<SketchedOption> options;
  std::string ray_import;
  int files = 0;
};
MUSTER_FIELDS(SurveyAnswer, findings, options, ray_import, files)

std::vector<std::string> ErrorsOf(const SketchedOption& option) {
  if (option.kind == "task") return tasks::ParseTaskOptions(option.text).errors;
  if (option.kind == "actor") return tasks::ParseActorOptions(option.text).errors;
  return spec::ParseDeploymentOptions(option.text).errors;
}

// Any other error may come of a computed value, or of a key that stands beside this one.
bool IsAboutTheKey(const std::string& error) {
  return error.starts_with("unknown key") || error.ends_with("Muster does not support") ||
         error.find("' belongs ") != std::string::npos;
}

}  // namespace

CodeSurvey SurveyCode(const SurveyRequest& request) {
  auto answer = FromJson<SurveyAnswer>(RunPythonTool("check", ToJson(request)));
  for (const SketchedOption& option : answer.options) {
    for (std::string& error : ErrorsOf(option)) {
      if (IsAboutTheKey(error)) answer.findings.push_back({option.place, std::move(error)});
    }
  }
  return {.findings = std::move(answer.findings),
          .ray_import = std::move(answer.ray_import),
          .files = answer.files};
}

}  // namespace muster::cli
