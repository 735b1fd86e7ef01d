// Reads and validates what `muster run` and `muster deploy` are given. Faults throw Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/run.h"
#include "spec/service.h"

namespace muster::cli {

struct TargetArguments {
  std::string target;  // A config file, or an import path.
  bool ray_alias = false;
  // The rest are only for an import path.
  std::vector<std::string> builder_args;  // KEY=VALUE.
  std::optional<std::string> name;
  std::optional<std::string> route_prefix;
  std::optional<std::string> working_dir;
  std::optional<std::string> runtime_env;       // YAML or JSON.
  std::optional<std::string> runtime_env_file;  // In its place.
};

struct ConfigText {
  std::string text;
  std::string source;  // The file's name. Empty for an import path, whose config is made up here.
};

// Whether it is a config file rather than an import path.
bool NamesFile(const std::string& target);

ConfigText ReadTarget(const TargetArguments& arguments);

enum class Warnings { kPrint, kDrop };

service::Parsed<spec::ServeConfig> LoadConfig(const ConfigText& config, Warnings warnings);
service::Parsed<std::vector<spec::Node>> LoadNodes(const std::string& file);

}  // namespace muster::cli
