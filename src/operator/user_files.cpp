#include "operator/user_files.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include "base/digest.h"
#include "base/error.h"

namespace muster::service {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path XdgFolder(const char* variable, const fs::path& under_home) {
  if (fs::path chosen = Variable(variable); !chosen.empty()) return chosen;
  if (const fs::path home = Variable("HOME"); !home.empty()) return home / under_home;
  if (const passwd* user = ::getpwuid(::getuid())) return user->pw_dir / under_home;
  throw Error(fmt::format("this user has no home folder: set HOME or {}", variable));
}

std::string CheckedToken(std::string token, const std::string& source) {
  boost::trim(token);
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (token.empty() || !std::ranges::all_of(token, printable)) {
    throw Error(source + " must hold a token: one line of printable ASCII");
  }
  return token;
}

}  // namespace

fs::path DefaultStateDir() { return XdgFolder("XDG_STATE_HOME", ".local/state") / "muster"; }

fs::path TokenFile() { return XdgFolder("XDG_CONFIG_HOME", ".config") / "muster" / "token"; }

std::optional<std::string> FindToken() {
  if (std::string token = boost::trim_copy(Variable(kTokenVariable)); !token.empty()) {
    return CheckedToken(std::move(token), kTokenVariable);
  }
  const fs::path file = TokenFile();
  if (!fs::exists(file)) return std::nullopt;
  return CheckedToken(ReadFile(file), file);
}

std::string FindOrMakeToken() {
  if (auto token = FindToken()) return *token;
  const fs::path file = TokenFile();
  fs::create_directories(file.parent_path());
  const fs::path draft = file.string() + "." + RandomHex(8);
  ReplaceFile(draft, RandomHex(32) + "\n", Survives::kPowerLoss);
  // Unlike renaming, linking lets the first of several win.
  std::error_code error;
  fs::create_hard_link(draft, file, error);
  fs::remove(draft);
  if (error && error != std::errc::file_exists) throw fs::filesystem_error("", file, error);
  return CheckedToken(ReadFile(file), file);
}

}  // namespace muster::service
