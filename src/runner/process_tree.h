// The user process and all that descends from it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "net/loop.h"

namespace muster::runner {

struct Program {
  std::vector<std::string> arguments;  // The first is looked up on the PATH of `environment`.
  Environment environment;
  std::filesystem::path folder;
  int output = -1;   // Becomes standard output and error.
  int control = -1;  // Becomes descriptor 3, if given.
};

[[nodiscard]] std::string SearchPath(const Environment& environment);

// Empty if its name has no slash and is not on the PATH.
[[nodiscard]] std::optional<std::filesystem::path> FindProgram(const Program& program);

// Makes this process the parent of every orphan below it, and collects all of its children. When
// the user process ends, the rest of the tree is killed.
// Requires: the calling process has one thread and no other children.
class ProcessTree {
 public:
  // `on_gone` is told how the user process ended, once no process of the tree is left.
  ProcessTree(net::Loop& loop, std::function<void(std::string)> on_gone);
  ProcessTree(const ProcessTree&) = delete;

  // Call it once. Throws Error with the cause, such as a missing program or folder.
  void Start(const Program& program);

  // SIGTERM goes to the user process alone, which may need its children to finish its work.
  void Terminate() const;
  void Kill() const;

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] bool alive() const { return alive_; }

  // Whether the user process ended by SIGKILL, or with the status by which a shell passes that on.
  [[nodiscard]] bool EndedBySigkill() const;

 private:
  void Collect();

  std::function<void(std::string)> on_gone_;
  int pid_ = 0;
  bool alive_ = false;
  std::optional<int> status_;
};

}  // namespace muster::runner
