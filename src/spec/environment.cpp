// `runtime_env`.

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "spec/address.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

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

void ReadWorkingDir(const Field& field, AppConfig& app) {
  const auto text = field.AsText();
  if (!text) return;
  const auto scheme_end = text->find("://");
  const std::string scheme = scheme_end == std::string::npos ? "" : text->substr(0, scheme_end);
  if (!scheme.empty() && scheme != "file" && scheme != "https") {
    Refuse(field,
           fmt::format("an address with the scheme {} (only https and file work)", Quote(scheme)));
    return;
  }
  const auto location = scheme == "file" ? PathOfFileAddress(*text) : text;
  const bool lacks_host =
      scheme == "https" && text->find_first_not_of("/?#", scheme_end + 3) != scheme_end + 3;
  if (!location || lacks_host || HasControlCharacter(*location)) {
    field.Error(
        fmt::format("must be a path, or an address such as file:///srv/app or "
                    "https://example.com/app.zip, not {}",
                    Quote(WithoutSecrets(*text))));
  } else if (scheme == "https" || NamesArchive(*location)) {
    app.archive = *text;
  } else {
    app.working_dir = *location;
  }
}

void ReadEnvironment(const Field& field, EnvVars& env_vars, Rule working_dir, Rule excludes) {
  field.ReadKeys({
      {"env_vars", With(ReadEnvVars, env_vars)},
      {"working_dir", std::move(working_dir)},
      {"excludes", std::move(excludes)},
      {"config", NoEffect("Muster builds no environments")},
      {"pip", Unsupported("installing packages")},
      {"uv", Unsupported("installing packages")},
      {"conda", Unsupported("a conda environment")},
      {"py_modules", Unsupported("uploading modules")},
      {"py_executable", Unsupported("another interpreter")},
      {"container", Unsupported("a container")},
      {"image_uri", Unsupported("a container")},
      {"java_jars", Unsupported("Java")},
      {"nsight", Unsupported("profiling")},
      {"worker_process_setup_hook", Unsupported("a setup hook")},
  });
}

}  // namespace

void ReadAppEnvironment(const Field& field, AppConfig& app) {
  ReadEnvironment(field, app.env_vars, With(ReadWorkingDir, app), TextList(app.excludes));
}

void ReadDeploymentEnvironment(const Field& field, EnvVars& env_vars) {
  ReadEnvironment(field, env_vars, Unsupported("a deployment's own working_dir"),
                  NoEffect("only an application has a working_dir"));
}

}  // namespace muster::spec
