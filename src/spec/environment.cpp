#include "spec/environment.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "spec/address.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

constexpr std::size_t kMaxModules = 100;

constexpr auto kArchiveSuffixes = std::to_array<std::string_view>(
    {".zip", ".whl", ".jar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"});

void ReadEnvVars(const Field& field, EnvVars& env_vars) {
  field.ForEachEntry([&](const Field& variable) {
    const std::string& name = variable.value().key;
    if (name.find('=') != std::string::npos) {
      variable.Error("cannot name a variable, since it contains '='");
    } else if (auto text = variable.AsText()) {
      env_vars[name] = std::move(*text);
    }
  });
}

bool NamesArchive(std::string path) {
  for (char& c : path) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::any_of(kArchiveSuffixes, [&](auto suffix) { return path.ends_with(suffix); });
}

// A path or an address of code. Returns the path, or the address if it is a remote one.
std::optional<std::string> ReadLocation(const Field& field) {
  const auto text = field.AsText();
  if (!text) return std::nullopt;
  const auto scheme_end = text->find("://");
  const std::string scheme = scheme_end == std::string::npos ? "" : text->substr(0, scheme_end);
  if (!scheme.empty() && scheme != "file" && scheme != "https") {
    Refuse(field,
           fmt::format("an address with the scheme {} (only https and file work)", Quote(scheme)));
    return std::nullopt;
  }
  auto location = scheme == "file" ? PathOfFileAddress(*text) : text;
  const bool lacks_host =
      scheme == "https" && text->find_first_not_of("/?#", scheme_end + 3) != scheme_end + 3;
  if (location && !lacks_host && !HasControlCharacter(*location)) return location;
  field.Error(
      fmt::format("must be a path, or an address such as file:///srv/app or "
                  "https://example.com/app.zip, not {}",
                  Quote(WithoutSecrets(*text))));
  return std::nullopt;
}

void ReadWorkingDir(const Field& field, AppConfig& app) {
  const auto location = ReadLocation(field);
  if (!location) return;
  if (IsArchive(*location)) {
    app.archive = field.value().text;
  } else {
    app.working_dir = *location;
  }
}

void ReadModules(const Field& field, std::vector<std::string>& sources) {
  sources.clear();
  field.ForEachItem("each item of 'py_modules'", [&](const Field& item) {
    auto location = ReadLocation(item);
    if (location && location->empty()) return item.Expected("a path or an address");
    if (location) sources.push_back(std::move(*location));
  });
  if (sources.size() > kMaxModules) field.Error(fmt::format("has more than {} items", kMaxModules));
}

Rule UnsupportedBut(std::string_view feature, std::string_view instead) {
  return [feature, instead](const Field& field) {
    if (field.value().text.empty() && field.value().children.empty()) return;
    Refuse(field, fmt::format("{} ({})", feature, instead));
  };
}

// `keys` are those that an application and a deployment read differently.
void ReadEnvironment(const Field& field, std::vector<Key> keys, PythonSetup& setup) {
  constexpr std::string_view kImage = "on Kubernetes, a worker group names its image";
  std::ranges::move(PythonSetupKeys(setup), std::back_inserter(keys));
  keys.insert(
      keys.end(),
      {{"conda", UnsupportedBut("a conda environment", "'py_executable' can name its python")},
       {"container", UnsupportedBut("a container", kImage)},
       {"image_uri", UnsupportedBut("a container", kImage)},
       {"java_jars", Unsupported("Java")},
       {"nsight", UnsupportedBut("profiling", "'py_executable' can start a profiler")},
       {"worker_process_setup_hook", Unsupported("a setup hook")}});
  if (!field.ReadKeys(keys)) return;
  if (const auto uv = field.Find("uv"); uv && field.Find("pip")) {
    uv->Error("cannot be set beside 'pip'; choose one");
  }
}

Value* Descend(Value* value, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) value = value == nullptr ? nullptr : value->Find(key);
  return value;
}

// For the JSON that was made here from a valid document.
Value Reread(const JsonText& json) {
  Findings none("");
  return ReadDocument(json, none).value_or(Value{});
}

}  // namespace

bool IsArchive(const std::string& location) { return IsRemote(location) || NamesArchive(location); }

void ReadAppEnvironment(const Field& field, AppConfig& app) {
  ReadEnvironment(field,
                  {{"env_vars", With(ReadEnvVars, app.env_vars)},
                   {"working_dir", With(ReadWorkingDir, app)},
                   {"excludes", TextList(app.excludes)},
                   {"py_modules", With(ReadModules, app.py_modules)}},
                  app.setup);
}

void ReadDeploymentEnvironment(const Field& field, Launch& launch) {
  ReadEnvironment(field,
                  {{"env_vars", With(ReadEnvVars, launch.env_vars)},
                   {"working_dir", Unsupported("a deployment's own working_dir")},
                   {"excludes", NoEffect("only an application has a working_dir")},
                   {"py_modules", With(ReadModules, launch.code.py_modules)}},
                  launch.code.setup);
}

Code CodeToOverlay(const Submission& submission) {
  Code code = submission.code;
  code.py_modules = submission.config.py_modules;
  return code;
}

void SettleModules(const Field& options, const Submission& submission, Code& code) {
  if (code.py_modules.empty()) return;
  const std::vector<std::string> sources = ModulesOf(submission.config);
  const std::vector<std::string>& digests = submission.code.py_modules;
  for (std::string& module : code.py_modules) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(sources, module) - sources.begin());
    if (index < digests.size()) {
      module = digests[index];
    } else {
      options.Error(fmt::format("has {} among its 'py_modules', which only a config file can add",
                                Quote(WithoutSecrets(module))));
    }
  }
}

std::vector<std::string> ModulesOf(const AppConfig& app) {
  std::vector<std::string> all = app.py_modules;
  std::set<std::string> seen(all.begin(), all.end());
  for (const DeploymentOverride& entry : app.deployments) {
    Value options = Reread(entry.options);
    Value* list = Descend(&options, {"ray_actor_options", "runtime_env", "py_modules"});
    if (list == nullptr) continue;
    Findings reported_before("");
    std::vector<std::string> own;
    ReadModules(Field(*list, "", reported_before), own);
    for (std::string& source : own) {
      if (seen.insert(source).second) all.push_back(std::move(source));
    }
  }
  return all;
}

void RespellSources(AppConfig& app, const std::function<std::string(const std::string&)>& respell) {
  const auto edit = [&](Value* environment) {
    if (Value* folder = Descend(environment, {"working_dir"})) folder->text = respell(folder->text);
    if (Value* modules = Descend(environment, {"py_modules"})) {
      for (Value& module : modules->children) module.text = respell(module.text);
    }
  };
  Value submitted = Reread(app.submitted);
  edit(submitted.Find("runtime_env"));
  if (Value* deployments = submitted.Find("deployments")) {
    for (Value& entry : deployments->children) {
      edit(Descend(&entry, {"ray_actor_options", "runtime_env"}));
    }
  }
  app.submitted = ToJsonText(submitted);
}

void AliasRay(AppConfig& app) {
  app.ray_alias = true;
  Value submitted = Reread(app.submitted);
  submitted.Erase("ray_alias");
  submitted.children.emplace_back(PlainScalar("true")).key = "ray_alias";
  app.submitted = ToJsonText(submitted);
}

}  // namespace muster::spec
