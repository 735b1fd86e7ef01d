// muster-sim: runs the production core against a simulated world. See docs/simulator.md.
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <mutex>
#include <optional>
#include <thread>

#include <CLI/CLI.hpp>
#include <boost/describe/enum_to_string.hpp>

#include "base/text.h"
#include "sim/scenario.h"

namespace muster::sim {
namespace {

// Below this many seeds, a rare path may be missed by chance.
constexpr std::uint64_t kSeedsForEveryProbe = 1000;

// The core aborts when it breaks one of its own rules, and the seed must not be lost with it.
thread_local std::string last_words;

void SayLastWords(int /*signal*/) {
  std::ignore = ::write(STDOUT_FILENO, last_words.data(), last_words.size());
}

std::string ReplayHint(std::uint64_t seed) {
  return fmt::format("Seed {0} failed. Replay it with: muster-sim --replay {0}\n", seed);
}

int Replay(std::uint64_t seed) {
  try {
    RunScenario(seed, &std::cout);
    return 0;
  } catch (const std::exception& violation) {
    std::cout << "VIOLATION: " << violation.what() << '\n' << ReplayHint(seed);
    return 1;
  }
}

struct Outcome {
  ProbeCounts probes{};
  std::optional<std::uint64_t> failed_seed;  // The lowest.
};

Outcome RunSeeds(std::uint64_t first, std::uint64_t count) {
  Outcome outcome;
  std::mutex mutex;
  std::atomic<std::uint64_t> next = first;
  const auto work = [&] {
    for (std::uint64_t seed = next++; seed < first + count; seed = next++) {
      last_words = ReplayHint(seed);
      try {
        const ProbeCounts reached = RunScenario(seed, nullptr);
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

int Report(const ProbeCounts& probes, std::uint64_t seeds) {
  std::cout << seeds << " seeds, no violation. Rare paths reached:\n";
  for (int index = 0; const std::int64_t count : probes) {
    const char* name = boost::describe::enum_to_string(static_cast<Probe>(index++), "k");
    std::cout << fmt::format("{:>10}  {}\n", count, ConstantToSnakeCase(name));
  }
  if (seeds < kSeedsForEveryProbe || std::ranges::count(probes, 0) == 0) return 0;
  std::cout << "A rare path was never reached, so it is untested.\n";
  return 1;
}

}  // namespace
}  // namespace muster::sim

int main(int argc, char** argv) {
  namespace sim = muster::sim;
  CLI::App app("Runs Muster's core against a simulated store, engine, runners and gateways.");
  std::uint64_t seeds = 1000;
  std::uint64_t first = 1;
  std::optional<std::uint64_t> replay;
  app.add_option("--seeds", seeds, "How many seeds to run")->capture_default_str();
  app.add_option("--first", first, "The first seed")->capture_default_str();
  app.add_option("--replay", replay, "Run this one seed and print its trace");
  CLI11_PARSE(app, argc, argv);

  std::signal(SIGABRT, sim::SayLastWords);
  if (replay) return sim::Replay(*replay);
  const sim::Outcome outcome = sim::RunSeeds(first, seeds);
  if (!outcome.failed_seed) return sim::Report(outcome.probes, seeds);
  if (sim::Replay(*outcome.failed_seed) == 0) std::cout << "The failure does not replay.\n";
  return 1;
}
