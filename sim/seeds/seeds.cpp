#include "seeds/seeds.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <mutex>
#include <optional>
#include <thread>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace muster::sim {
namespace {

// Below this many seeds, a rare path may be missed by chance.
constexpr std::uint64_t kSeedsForEveryProbe = 1000;

// The core aborts when it breaks one of its own rules, and the seed must not be lost with it.
thread_local std::string last_words;

void SayLastWords(int /*signal*/) {
  std::ignore = ::write(STDOUT_FILENO, last_words.data(), last_words.size());
}

std::string ReplayHint(const Simulator& simulator, std::uint64_t seed) {
  return fmt::format("Seed {0} failed. Replay it with: {1} --replay {0}\n", seed,
                     simulator.program);
}

int Replay(const Simulator& simulator, std::uint64_t seed) {
  try {
    simulator.run(seed, &std::cout);
    return 0;
  } catch (const std::exception& violation) {
    std::cout << "VIOLATION: " << violation.what() << '\n' << ReplayHint(simulator, seed);
    return 1;
  }
}

struct Outcome {
  std::vector<std::int64_t> probes;
  std::optional<std::uint64_t> failed_seed;  // The lowest.
};

Outcome RunAll(const Simulator& simulator, std::uint64_t first, std::uint64_t count) {
  Outcome outcome{.probes = std::vector<std::int64_t>(simulator.probes.size())};
  std::mutex mutex;
  std::atomic<std::uint64_t> next = first;
  const auto work = [&] {
    for (std::uint64_t seed = next++; seed < first + count; seed = next++) {
      last_words = ReplayHint(simulator, seed);
      try {
        const std::vector<std::int64_t> reached = simulator.run(seed, nullptr);
        const std::scoped_lock lock(mutex);
        std::ranges::transform(outcome.probes, reached, outcome.probes.begin(), std::plus());
      } catch (const std::exception&) {
        const std::scoped_lock lock(mutex);
        outcome.failed_seed = std::min(seed, outcome.failed_seed.value_or(seed));
        next = first + count;
      }
    }
  };
  std::vector<std::jthread> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (std::jthread& worker : workers) worker = std::jthread(work);
  workers.clear();
  return outcome;
}

int Report(const Simulator& simulator, const std::vector<std::int64_t>& probes,
           std::uint64_t seeds) {
  std::cout << seeds << " seeds, no violation. Rare paths reached:\n";
  for (int index = 0; const std::int64_t count : probes) {
    std::cout << fmt::format("{:>10}  {}\n", count, simulator.probes[index++]);
  }
  if (seeds < kSeedsForEveryProbe || std::ranges::count(probes, 0) == 0) return 0;
  std::cout << "A rare path was never reached, so it is untested.\n";
  return 1;
}

}  // namespace

int RunSeeds(int argc, char** argv, const Simulator& simulator) {
  CLI::App app(simulator.description);
  std::uint64_t seeds = 1000;
  std::uint64_t first = 1;
  std::optional<std::uint64_t> replay;
  app.add_option("--seeds", seeds, "How many seeds to run")->capture_default_str();
  app.add_option("--first", first, "The first seed")->capture_default_str();
  app.add_option("--replay", replay, "Run this one seed and print its trace");
  CLI11_PARSE(app, argc, argv);

  std::signal(SIGABRT, SayLastWords);
  if (replay) return Replay(simulator, *replay);
  const Outcome outcome = RunAll(simulator, first, seeds);
  if (!outcome.failed_seed) return Report(simulator, outcome.probes, seeds);
  if (Replay(simulator, *outcome.failed_seed) == 0) std::cout << "The failure does not replay.\n";
  return 1;
}

}  // namespace muster::sim
