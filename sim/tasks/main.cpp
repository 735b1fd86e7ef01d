// muster-task-sim: runs the production broker against a simulated world. See docs/simulator.md.
#include <iostream>
#include <optional>

#include <CLI/CLI.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "task_sim/scenario.h"

namespace muster::task_sim {
namespace {

// Below this many seeds, a rare path may be missed by chance.
constexpr std::uint64_t kSeedsForEveryProbe = 300;

// False on a violation.
bool RunSeed(std::uint64_t seed, std::ostream* trace, ProbeCounts& probes) {
  try {
    for (const auto& [probe, count] : RunScenario(seed, trace)) probes[probe] += count;
    return true;
  } catch (const std::exception& violation) {
    std::cout << fmt::format("VIOLATION: {0}\nSeed {1} failed. Replay it with: --replay {1}\n",
                             violation.what(), seed);
    return false;
  }
}

int RunSeeds(std::uint64_t first, std::uint64_t seeds) {
  ProbeCounts probes;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    if (!RunSeed(seed, nullptr, probes)) return 1;
  }
  std::cout << seeds << " seeds, no violation. Rare paths reached:\n";
  bool missed = false;
  for (int index = 0; index < static_cast<int>(Probe::kCount); ++index) {
    const auto probe = static_cast<Probe>(index);
    const char* name = boost::describe::enum_to_string(probe, "k");
    std::cout << fmt::format("{:>10}  {}\n", probes[probe], ConstantToSnakeCase(name));
    missed = missed || probes[probe] == 0;
  }
  if (!missed || seeds < kSeedsForEveryProbe) return 0;
  std::cout << "A rare path was never reached, so it is untested.\n";
  return 1;
}

}  // namespace
}  // namespace muster::task_sim

int main(int argc, char** argv) {
  CLI::App app("Runs Muster's task broker against a simulated store, engine and drivers.");
  std::uint64_t seeds = 1000;
  std::uint64_t first = 1;
  std::optional<std::uint64_t> replay;
  app.add_option("--seeds", seeds, "How many seeds to run")->capture_default_str();
  app.add_option("--first", first, "The first seed")->capture_default_str();
  app.add_option("--replay", replay, "Run this one seed and print its trace");
  CLI11_PARSE(app, argc, argv);

  if (!replay) return muster::task_sim::RunSeeds(first, seeds);
  muster::task_sim::ProbeCounts probes;
  return muster::task_sim::RunSeed(*replay, &std::cout, probes) ? 0 : 1;
}
