// Store first, act second: what a step of the core or the broker decides, and the order in which
// that is carried out.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/time.h"

namespace muster::core {

template <typename Record>
struct WriteOf {
  std::string key;
  std::optional<Record> record;  // Absent deletes it.
};

// Store the writes in order, and only then run the commands in order. A crash may cut either list
// short anywhere: recovery makes up for it.
template <typename Write, typename Command>
struct StepOf {
  std::vector<Write> writes;
  std::vector<Command> commands;
  std::optional<Time> wake_at;  // Replaces what earlier steps asked for.
};

// Holds what steps decided until it can be carried out.
template <typename Write, typename Command>
class OutboxOf {
 public:
  // Steps that are added together share one commit.
  void Add(StepOf<Write, Command> step) {
    std::ranges::move(step.writes, std::back_inserter(writes_));
    std::ranges::move(step.commands, std::back_inserter(commands_));
  }

  // If `commit` throws, no command is run, and the core that decided them must be dropped.
  template <typename Commit, typename Run>
  void Flush(const Commit& commit, const Run& run) {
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
