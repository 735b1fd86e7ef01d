// `muster run --reload`: deploys the target again whenever its source changes.
#pragma once

#include <filesystem>
#include <map>
#include <stop_token>
#include <thread>
#include <vector>

#include "cli/target.h"

namespace muster::cli {

class Reloader {
 public:
  // Notes the files as they are now. `config` is what `target` says.
  Reloader(TargetArguments target, const spec::ServeConfig& config,
           std::filesystem::path state_dir);

  // Watches on a thread of its own, until it is destroyed.
  void Start(int control_port);

 private:
  using Stamps = std::map<std::filesystem::path, std::filesystem::file_time_type>;

  void Watch(int control_port, const std::stop_token& stop);
  void Reload(int control_port);
  void FindRoots(const spec::ServeConfig& config);
  [[nodiscard]] Stamps Look() const;

  TargetArguments target_;
  std::filesystem::path state_dir_;
  std::vector<std::filesystem::path> roots_;
  Stamps deployed_;
  std::jthread thread_;
};

}  // namespace muster::cli
