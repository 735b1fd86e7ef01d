// Answers requests for snapshots. Only copying the state is done on the loop.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "core/state.h"
#include "net/loop.h"
#include "scheduler/floor.h"

namespace muster::controller {

class SnapshotDesk {
 public:
  using Send = std::function<void(const std::string& message)>;

  explicit SnapshotDesk(net::Loop& loop) : loop_(loop) {}

  // Calls `send` once, on the loop.
  void Answer(std::int64_t id, core::State state, scheduler::Floor floor, Send send);

  static std::string Refusal(std::int64_t id, std::string why);

 private:
  net::Loop& loop_;
  std::int64_t next_writer_ = 0;
  std::map<std::int64_t, std::jthread> writers_;
};

}  // namespace muster::controller
