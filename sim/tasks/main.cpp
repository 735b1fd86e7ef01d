// muster-task-sim: runs the task broker against a simulated world. See docs/simulator.md.
#include "seeds/seeds.h"
#include "task_sim/scenario.h"

int main(int argc, char** argv) {
  namespace sim = muster::sim;
  namespace model = muster::task_sim;
  return sim::RunSeeds(
      argc, argv,
      {.program = "muster-task-sim",
       .description = "Runs the task broker against a simulated store, engine and drivers.",
       .probes = sim::NamesOf<model::Probe>(),
       .run = model::RunScenario});
}
