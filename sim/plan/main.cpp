// muster-plan-sim: checks plans against what the simulated world then does. See docs/simulator.md.
#include "plansim/scenario.h"
#include "seeds/seeds.h"

int main(int argc, char** argv) {
  namespace sim = muster::sim;
  return sim::RunSeeds(
      argc, argv,
      {.program = "muster-plan-sim",
       .description = "Plans random changes, makes them in a simulated world, and compares.",
       .probes = sim::NamesOf<sim::PlanProbe>(),
       .run = sim::RunPlanScenario});
}
