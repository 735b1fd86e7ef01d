// The keys of a `runtime_env` that shape the interpreter.

#include <algorithm>
#include <utility>

#include <boost/tokenizer.hpp>
#include <fmt/core.h>

#include "spec/environment.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

// They reach the builder in one environment variable.
constexpr std::size_t kMaxPackagesBytes = 100'000;

struct InstallerKeys {
  Installer installer;
  std::string_view check;
  std::string_view version;
  std::string_view options;
};
constexpr InstallerKeys kPipKeys{Installer::kPip, "pip_check", "pip_version",
                                 "pip_install_options"};
constexpr InstallerKeys kUvKeys{Installer::kUv, "uv_check", "uv_version", "uv_pip_install_options"};

void ReadRequirements(const Field& field, std::vector<std::string>& lines) {
  if (field.value().kind == Kind::kList) return TextList(lines)(field);
  const std::string& text = field.value().text;
  const bool names_file =
      text.ends_with(".txt") || text.ends_with(".in") || text.find('/') != std::string::npos;
  if (!names_file || HasControlCharacter(text)) {
    return field.Expected("a list of requirements, or the path of a requirements file");
  }
  if (const auto path = field.AsText()) lines.push_back("-r " + *path);
}

void ReadPackages(const Field& field, const InstallerKeys& keys, PythonSetup& setup) {
  Packages packages{.installer = keys.installer};
  if (field.value().kind == Kind::kMap) {
    field.ReadKeys({
        {"packages", With(ReadRequirements, packages.requirements), Use::kRequired},
        {keys.check, Boolean(packages.check)},
        {keys.version, NoEffect("Muster uses the installer that the interpreter has")},
        {keys.options, TextList(packages.install_options)},
    });
  } else {
    ReadRequirements(field, packages.requirements);
  }
  if (ToJsonText(field.value()).size() > kMaxPackagesBytes) {
    field.Error(fmt::format("is longer than {} bytes; put the list in a requirements file",
                            kMaxPackagesBytes));
  }
  setup.packages.reset();
  if (!packages.requirements.empty()) setup.packages = std::move(packages);
}

void ReadExecutable(const Field& field, std::vector<std::string>& words) {
  const auto text = field.AsText();
  if (!text) return;
  const boost::tokenizer split(*text, boost::escaped_list_separator<char>("", " \t\r\n", "\"'"));
  words.assign(split.begin(), split.end());
  std::erase(words, "");
}

void ReadSetupTimeout(const Field& field, Duration& timeout) {
  const auto seconds = field.AsNumber(-1, kMaxSeconds);
  if (seconds == -1) {
    timeout = Duration::zero();
  } else if (seconds && *seconds < kMillisecond) {
    field.Expected("above 0, or -1 for no limit");
  } else if (seconds) {
    timeout = FromSeconds(*seconds);
  }
}

}  // namespace

std::vector<Key> PythonSetupKeys(PythonSetup& setup) {
  return {
      {"pip", [&setup](const Field& field) { ReadPackages(field, kPipKeys, setup); }},
      {"uv", [&setup](const Field& field) { ReadPackages(field, kUvKeys, setup); }},
      {"py_executable", With(ReadExecutable, setup.executable)},
      {"config",
       Section({
           {"setup_timeout_seconds", With(ReadSetupTimeout, setup.timeout)},
           {"eager_install", NoEffect("an environment is built when first needed", {"true"})},
           {"log_files", NoEffect("the installer's output is in `muster logs`")},
       })},
  };
}

Duration TimeForSetup(const PythonSetup& setup) {
  if (!setup.packages) return Duration::zero();
  return setup.timeout == Duration::zero() ? FromSeconds(kMaxSeconds) : setup.timeout;
}

}  // namespace muster::spec
