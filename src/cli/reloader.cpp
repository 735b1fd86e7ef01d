#include "cli/reloader.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "base/files.h"
#include "cli/deploy_commands.h"
#include "cli/terminal.h"
#include "spec/environment.h"

namespace muster::cli {
namespace {

// Polling also works on the network and container mounts that inotify is deaf to.
constexpr auto kBetweenLooks = std::chrono::milliseconds(300);
constexpr std::size_t kMaxEntriesInRoot = 100'000;

// Not every file, or an application that writes a log beside its code would restart for ever.
bool IsSource(const fs::path& file) {
  const std::string name = file.filename();
  return name.ends_with(".py") || (name.starts_with("requirements") && name.ends_with(".txt"));
}

bool MayHoldSource(const fs::path& folder) {
  const std::string name = folder.filename();
  std::error_code ignored;
  return !name.starts_with('.') && name != "__pycache__" && name != "node_modules" &&
         !fs::exists(folder / "pyvenv.cfg", ignored) && !fs::exists(folder / "conda-meta", ignored);
}

}  // namespace

Reloader::Reloader(TargetArguments target, const spec::ServeConfig& config, fs::path state_dir)
    : target_(std::move(target)), state_dir_(std::move(state_dir)) {
  FindRoots(config);
  deployed_ = Look();
}

void Reloader::Start(int control_port) {
  thread_ = std::jthread([=, this](const std::stop_token& stop) { Watch(control_port, stop); });
}

void Reloader::Watch(int control_port, const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any sleep;
  Stamps before = deployed_;
  while (!sleep.wait_for(lock, stop, kBetweenLooks, [&] { return stop.stop_requested(); })) {
    // A save of many files is over once two looks agree.
    const Stamps now = Look();
    if (std::exchange(before, now) == now && now != deployed_) Reload(control_port);
  }
}

void Reloader::Reload(int control_port) {
  deployed_ = Look();
  try {
    FindRoots(LoadConfig(ReadTarget(target_), Warnings::kDrop).value);
    deployed_ = Look();
    PrintNotice(Severity::kInfo, "The source has changed; deploying it again.");
    Deploy(Client(fmt::format("127.0.0.1:{}", control_port)), {.target = target_, .restart = true});
  } catch (const std::exception& error) {
    PrintNotice(Severity::kError, error.what());
  }
}

void Reloader::FindRoots(const spec::ServeConfig& config) {
  roots_ = {target_.target};
  for (const spec::AppConfig& app : config.applications) {
    if (app.archive.empty()) roots_.emplace_back(app.working_dir.empty() ? "." : app.working_dir);
    for (const std::string& module : spec::ModulesOf(app)) roots_.emplace_back(module);
  }
}

Reloader::Stamps Reloader::Look() const {
  Stamps stamps;
  std::error_code error;  // What is gone or unreadable is left out.
  for (const fs::path& root : roots_) {
    if (fs::is_regular_file(root, error)) stamps[root] = fs::last_write_time(root, error);
    fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied,
                                           error);
    for (std::size_t seen = 0; entry != fs::end(entry) && seen < kMaxEntriesInRoot; ++seen) {
      const fs::path& path = entry->path();
      if (!entry->is_directory(error)) {
        if (IsSource(path)) stamps[path] = entry->last_write_time(error);
      } else if (!MayHoldSource(path) || fs::equivalent(path, state_dir_, error)) {
        entry.disable_recursion_pending();
      }
      entry.increment(error);
    }
  }
  return stamps;
}

}  // namespace muster::cli
