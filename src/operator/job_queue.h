// Runs jobs one at a time and in order, with their slow parts off the loop's thread.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <stop_token>
#include <thread>

#include "net/loop.h"
#include "service/refusal.h"

namespace muster::service {

class JobQueue {
 public:
  struct Job {
    // On another thread, so it may use only what it owns. May be empty.
    std::function<void(const std::stop_token&)> prepare;
    // On the loop, once. It is given a refusal if `prepare` threw or never ran.
    std::function<void(std::optional<Refusal>)> finish;
  };

  static constexpr std::size_t kMaxJobs = 64;

  explicit JobQueue(net::Loop& loop) : loop_(loop) {}

  [[nodiscard]] bool idle() const { return jobs_.empty(); }

  void Add(Job job);

  // Refuses the jobs that have not finished, and all later ones.
  void Close(const Refusal& why);

 private:
  void StartFirst();
  void FinishFirst(std::optional<Refusal> refusal);

  net::Loop& loop_;
  std::deque<Job> jobs_;  // The first is running.
  std::optional<Refusal> closed_;
  std::jthread worker_;
};

}  // namespace muster::service
