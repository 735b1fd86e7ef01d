// muster-sim: runs the production core against a simulated world. See docs/simulator.md.
#include "seeds/seeds.h"
#include "sim/scenario.h"

int main(int argc, char** argv) {
  namespace sim = muster::sim;
  const auto run = [](std::uint64_t seed, std::ostream* trace) {
    const sim::ProbeCounts reached = sim::RunScenario(seed, trace);
    return std::vector(reached.begin(), reached.end());
  };
  return sim::RunSeeds(
      argc, argv,
      {.program = "muster-sim",
       .description = "Runs Muster's core against a simulated store, engine, runners and gateways.",
       .probes = sim::NamesOf<sim::Probe>(),
       .run = run});
}
