#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/python_tool.h"
#include "cli/target_options.h"
#include "cli/terminal.h"
#include "spec/yaml_writer.h"

namespace muster::cli {
namespace {

struct BuildArguments {
  std::vector<std::string> import_paths;
  std::string app_dir = ".";
  std::optional<std::string> output;
  std::vector<std::string> grpc_servicers;
  bool ray_alias = false;
};

void Build(const BuildArguments& arguments) {
  for (const std::string& path : arguments.import_paths) {
    LoadConfig(ReadTarget({.target = path}), Warnings::kDrop);
  }
  const nlohmann::json request = {{"import_paths", arguments.import_paths},
                                  {"app_dir", arguments.app_dir},
                                  {"ray_alias", arguments.ray_alias},
                                  {"grpc_servicers", arguments.grpc_servicers}};
  const std::string config = spec::ToYaml(RunPythonTool("build", Dump(request)));
  if (!arguments.output) return Print(config);
  std::ofstream file(*arguments.output);
  if (!(file << config << std::flush)) ThrowErrno("cannot write " + *arguments.output);
}

}  // namespace

void AddBuildCommand(Command& root) {
  Command& build = root.AddCommand("build", "Print a config for applications in code");
  auto& arguments = build.Own<BuildArguments>();
  build.Add({.names = "IMPORT_PATH",
             .into = &arguments.import_paths,
             .help = "module:app",
             .required = true});
  build.Add({"-d,--app-dir", &arguments.app_dir, "Import them from this folder [.]",
             Value::kExistingFolder});
  build.Add({"-o,--output-path", &arguments.output, "Write it here", Value::kFile});
  build.Add({"--grpc-servicer-functions", &arguments.grpc_servicers, "For its grpc_options",
             Value::kText, "IMPORT_PATH"});
  build.Add(RayAliasFlag(arguments.ray_alias));
  build.examples = {"muster build model:app -o config.yaml"};
  build.Does([&] { Build(arguments); });
}

}  // namespace muster::cli
