#include "cli/target_options.h"

#include <utility>

namespace muster::cli {

void AddTargetOptions(Command& command, TargetArguments& arguments, Presence presence,
                      const char* help) {
  command.Add({.names = "TARGET",
               .into = &arguments.target,
               .help = help,
               .value = Value::kTarget,
               .required = presence == Presence::kRequired});
  command.Add(
      {"ARGS", &arguments.builder_args, "For a builder function", Value::kText, "KEY=VALUE"});
  const auto add = [&](Option option) {
    option.needs = "TARGET";
    command.Add(std::move(option));
  };
  add({"--name", &arguments.name, "The name of module:app [default]"});
  add({"--route-prefix", &arguments.route_prefix, "Its route prefix [/]"});
  add({"--working-dir", &arguments.working_dir, "Run it from a snapshot of this folder",
       Value::kFolder});
  add({"--runtime-env", &arguments.runtime_env_file, "Its runtime_env, as YAML", Value::kFile});
  add({.names = "--runtime-env-json",
       .into = &arguments.runtime_env,
       .help = "The same, given here",
       .shown_as = "JSON",
       .excludes = "--runtime-env"});
  add(RayAliasFlag(arguments.ray_alias));
}

Option RayAliasFlag(bool& ray_alias) {
  return {"--ray-alias", &ray_alias, "Let `import ray` yield Muster"};
}

}  // namespace muster::cli
