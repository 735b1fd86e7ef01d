// `runtime_env`.

#include <algorithm>
#include <array>
#include <utility>

#include <boost/url/pct_string_view.hpp>

#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

constexpr auto kArchiveSuffixes = std::to_array<std::string_view>(
    {".zip", ".whl", ".jar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"});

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

// `uri` is what follows "file://".
std::optional<std::string> PathOfFileUri(std::string_view uri) {
  if (uri.starts_with("localhost/")) uri.remove_prefix(uri.find('/'));
  const auto encoded = boost::urls::make_pct_string_view(uri);
  if (!encoded || !uri.starts_with('/')) return std::nullopt;
  return encoded->decode();
}

void ReadWorkingDir(const Field& field, std::string& working_dir) {
  constexpr std::string_view kFileScheme = "file://";
  auto path = field.AsText();
  if (!path) return;
  if (path->starts_with(kFileScheme)) {
    path = PathOfFileUri(path->substr(kFileScheme.size()));
  } else if (path->find("://") != std::string::npos) {
    Refuse(field, "a remote working_dir");
    return;
  }
  if (!path || HasControlCharacter(*path)) {
    field.Expected("a folder's path, or a URI such as file:///srv/app");
  } else if (std::ranges::any_of(kArchiveSuffixes, [&](auto s) { return path->ends_with(s); })) {
    Refuse(field, "an archive as working_dir");
  } else {
    working_dir = std::move(*path);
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
  ReadEnvironment(field, app.env_vars, With(ReadWorkingDir, app.working_dir),
                  TextList(app.excludes));
}

void ReadDeploymentEnvironment(const Field& field, EnvVars& env_vars) {
  ReadEnvironment(field, env_vars, Unsupported("a deployment's own working_dir"),
                  NoEffect("only an application has a working_dir"));
}

}  // namespace muster::spec
