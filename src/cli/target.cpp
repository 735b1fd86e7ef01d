#include "cli/target.h"

#include "base/error.h"
#include "base/files.h"
#include "cli/config_file.h"
#include "cli/json_text.h"
#include "cli/terminal.h"
#include "spec/parse.h"
#include "spec/value.h"

namespace muster::cli {
namespace {

spec::JsonText RuntimeEnvOf(const TargetArguments& arguments) {
  const auto& file = arguments.runtime_env_file;
  if (!file && !arguments.runtime_env) return "{}";
  spec::Findings findings(file.value_or("--runtime-env-json"));
  const auto document =
      spec::ReadDocument(file ? ReadBounded(*file) : *arguments.runtime_env, findings);
  if (document && document->kind != spec::Kind::kMap) {
    findings.Error(document->line, "a runtime_env must be a mapping");
  }
  return ValueOrThrow(findings.Conclude(document ? spec::ToJsonText(*document) : ""));
}

}  // namespace

bool NamesFile(const std::string& target) {
  const fs::path extension = fs::path(target).extension();
  if (extension == ".yaml" || extension == ".yml" || extension == ".json") return true;
  std::error_code ignored;
  const bool could_be_import_path =
      target.find_first_of(":.") != std::string::npos && target.find('/') == std::string::npos;
  return !could_be_import_path || fs::is_regular_file(target, ignored);
}

ConfigText ReadTarget(const TargetArguments& arguments) {
  const std::string& target = arguments.target;
  if (!NamesFile(target)) return {.text = ImportPathConfig(arguments, RuntimeEnvOf(arguments))};
  if (target.ends_with(".py") && fs::exists(target)) {
    throw Error(fmt::format("{} is not a config file. Name the application in it, as in {}:app",
                            target, fs::path(target).stem().string()));
  }
  if (!arguments.builder_args.empty() || arguments.name || arguments.route_prefix ||
      arguments.working_dir || arguments.runtime_env || arguments.runtime_env_file) {
    throw Error(fmt::format(
        "KEY=VALUE, --name, --route-prefix, --working-dir and --runtime-env go with an import "
        "path such as module:app, but {} names a config file",
        target));
  }
  return {.text = ReadBounded(target), .source = target};
}

service::Parsed<spec::ServeConfig> LoadConfig(const ConfigText& config, Warnings warnings) {
  auto checked = spec::ParseConfig(config.text, config.source);
  if (warnings == Warnings::kDrop) checked.warnings.clear();
  return {.value = ValueOrThrow(std::move(checked)), .text = config.text};
}

service::Parsed<std::vector<spec::Node>> LoadNodes(const std::string& file) {
  std::string text = ReadBounded(file);
  return {.value = ValueOrThrow(spec::ParseNodes(text, file)), .text = std::move(text)};
}

}  // namespace muster::cli
