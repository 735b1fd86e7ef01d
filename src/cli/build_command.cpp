#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/python_tool.h"
#include "cli/terminal.h"
#include "spec/yaml_writer.h"

namespace muster::cli {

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

}  // namespace muster::cli
