#include "runner/pod_files.h"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/pack.h"
#include "protocol/layout.h"
#include "runner/environment.h"
#include "runner/process_tree.h"

namespace muster::runner {
namespace {

namespace pod = protocol::pod;

constexpr const char* kPythonPath = "PYTHONPATH";

fs::path InstalledSdk(const protocol::PodSite& site) { return site.Path(pod::kTools) / "python"; }

void CopyForAll(const fs::path& from, const fs::path& to) {
  if (fs::is_directory(from)) {
    fs::create_directory(to);
    for (const fs::path& child : fs::directory_iterator(from)) {
      CopyForAll(child, to / child.filename());
    }
  } else {
    fs::copy_file(from, to, fs::copy_options::overwrite_existing);
    fs::last_write_time(to, fs::last_write_time(from));  // Python's bytecode is tied to it.
  }
  fs::permissions(to, static_cast<fs::perms>(0755));
}

fs::path ChooseCache(const protocol::PodSite& site, bool has_cache, const fs::path& own) {
  if (!has_cache) return own;
  fs::path shared = site.Path(pod::kCache);
  if (::access(shared.c_str(), W_OK | X_OK) != 0) {
    LogWarning("user {} cannot write to the node's cache, so this Pod does without", ::geteuid());
    return own;
  }
  ::setenv("HF_HOME", (shared / "huggingface").c_str(), /*overwrite=*/0);
  return shared;
}

// It comes first, since the host has to be of the runner's version.
std::string WithSdk(const protocol::PodSite& site, const std::string& search) {
  return InstalledSdk(site).string() + (search.empty() ? "" : ":" + search);
}

void UnpackMounted(const fs::path& chunks, const fs::path& target) {
  if (fs::exists(target)) return;
  std::string packed;
  for (int index = 0; fs::exists(chunks / std::to_string(index)); ++index) {
    packed += ReadFile(chunks / std::to_string(index));
  }
  if (packed.empty()) throw Error("its code is not mounted at " + chunks.string());
  Unpack(packed, target);
}

std::string PythonOfImage(const std::string& wanted, const Environment& environment) {
  for (const std::string& name : {wanted, std::string("python3"), std::string("python")}) {
    const auto file = FindProgram({.arguments = {name}, .environment = environment});
    if (file && ::access(file->c_str(), X_OK) == 0) return fs::absolute(*file);
  }
  throw Error(fmt::format(
      "its image has no Python: neither python3 nor python is on the PATH ({}). Give the worker "
      "group an image with Python 3.10 or later.",
      SearchPath(environment)));
}

}  // namespace

void InstallRunner(const protocol::PodSite& site) {
  const fs::path runner = site.Path(pod::kInstalledRunner);
  fs::create_directory(runner.parent_path());
  fs::permissions(runner.parent_path(), static_cast<fs::perms>(0755));
  CopyForAll(ThisProgram(), runner);
}

void InstallSdk(const protocol::PodSite& site) {
  CopyForAll(site.Path(pod::kSdk), InstalledSdk(site));
}

protocol::RunnerBootstrap SettleIn(const protocol::PodSite& site,
                                   const protocol::PodRunnerBootstrap& pod) {
  const protocol::Layout layout(site.Path(pod::kState));
  fs::create_directories(layout.Code());
  fs::create_directories(layout.Cache());
  ::unsetenv(pod::kBootstrapVariable);
  ::setenv(kPythonPath, WithSdk(site, CurrentEnvironment()[kPythonPath]).c_str(), 1);
  return {.state_dir = layout.root(),
          .cluster = pod.cluster,
          .node = site.node,
          .host = site.ip,
          .port = pod.port,
          .visible_gpus = pod.has_gpus ? kEveryGpu : "",
          .drivers = pod.drivers,
          .handles = pod.handles,
          .key_file = site.KeyFile(pod::kReplicaKey),
          .cache_dir = ChooseCache(site, pod.has_cache, layout.Cache())};
}

protocol::Orders FitToPod(protocol::Orders orders, const protocol::PodSite& site,
                          const protocol::RunnerBootstrap& bootstrap) try {
  spec::Code& code = orders.launch.code;
  for (const std::string& digest : spec::DigestsOf(code)) {
    UnpackMounted(site.Path(pod::kCode) / digest,
                  protocol::Layout(bootstrap.state_dir).Code() / digest);
  }
  for (spec::EnvVars* variables : {&code.env_vars, &orders.launch.env_vars}) {
    const auto search = variables->find(kPythonPath);
    if (search != variables->end()) search->second = WithSdk(site, search->second);
  }
  if (::access(code.app_dir.c_str(), X_OK) != 0) code.app_dir = fs::current_path();
  if (orders.launch.command.empty() && code.setup.executable.empty()) {
    code.python =
        PythonOfImage(code.python, BuildEnvironment(CurrentEnvironment(), bootstrap, orders));
  }
  return orders;
} catch (const fs::filesystem_error& error) {
  throw Error(error.what());
}

}  // namespace muster::runner
