#include "cli/json_text.h"

#include <sstream>

#include <fmt/core.h>

#include "base/json.h"

namespace muster::cli {
namespace {

using nlohmann::json;

void AddPair(json& object, const std::string& pair, std::string_view what) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw Error(fmt::format("{} must look like KEY=VALUE, but got '{}'", what, pair));
  }
  object[pair.substr(0, equals)] = pair.substr(equals + 1);
}

json ObjectOf(const std::vector<std::string>& values, std::string_view option) {
  json object = json::object();
  for (const std::string& value : values) {
    if (value.starts_with('{')) {
      const json parsed = json::parse(value, nullptr, /*allow_exceptions=*/false);
      if (!parsed.is_object()) throw Error(fmt::format("{} is not valid JSON: {}", option, value));
      object.update(parsed);
      continue;
    }
    std::istringstream pairs(value);
    for (std::string pair; std::getline(pairs, pair, ',');) AddPair(object, pair, option);
  }
  return object;
}

}  // namespace

std::string ImportPathConfig(const TargetArguments& arguments, const spec::JsonText& runtime_env) {
  json app = {{"name", arguments.name.value_or("default")},
              {"route_prefix", arguments.route_prefix.value_or("/")},
              {"import_path", arguments.target}};
  for (const std::string& pair : arguments.builder_args) {
    AddPair(app["args"], pair, "an argument for the builder");
  }
  if (runtime_env != "{}") app["runtime_env"] = FromJson<json>(runtime_env);
  if (arguments.working_dir) app["runtime_env"]["working_dir"] = *arguments.working_dir;
  return Dump({{"applications", json::array({app})}});
}

std::string NodeJson(const std::string& name, const std::vector<std::string>& resources,
                     const std::vector<std::string>& labels) {
  return Dump({{"name", name},
               {"resources", ObjectOf(resources, "--resources")},
               {"labels", ObjectOf(labels, "--labels")}});
}

std::string FindingsJson(const std::vector<std::string>& errors,
                         const std::vector<std::string>& warnings) {
  return Dump({{"errors", errors}, {"warnings", warnings}});
}

std::string PrettyJson(std::string_view text) {
  return json::parse(text).dump(2, ' ', /*ensure_ascii=*/true) + '\n';
}

}  // namespace muster::cli
