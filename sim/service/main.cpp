// muster-service-sim: runs the operator's decisions against a simulated world. See
// docs/simulator.md.
#include "seeds/seeds.h"
#include "servicesim/scenario.h"

int main(int argc, char** argv) {
  namespace sim = muster::sim;
  namespace model = muster::service::model;
  return sim::RunSeeds(
      argc, argv,
      {.program = "muster-service-sim",
       .description = "Runs the operator's decisions against simulated clusters and a gateway.",
       .probes = sim::NamesOf<model::Probe>(),
       .run = model::RunScenario});
}
