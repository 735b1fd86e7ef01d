// Store first, act second. Holds what steps decided until it can be carried out in that order.
#pragma once

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "core/step.h"

namespace muster::core {

class Outbox {
 public:
  // Steps that are added together share one commit.
  void Add(Step step) {
    std::ranges::move(step.writes, std::back_inserter(writes_));
    std::ranges::move(step.commands, std::back_inserter(commands_));
  }

  // If `commit` throws, no command is run, and the core that decided them must be dropped.
  template <typename Commit, typename Run>
  void Flush(Commit commit, Run run) {
    std::vector<Write> writes = std::exchange(writes_, {});
    std::vector<Command> commands = std::exchange(commands_, {});
    if (!writes.empty()) commit(std::move(writes));
    for (Command& command : commands) run(std::move(command));
  }

 private:
  std::vector<Write> writes_;
  std::vector<Command> commands_;
};

}  // namespace muster::core
