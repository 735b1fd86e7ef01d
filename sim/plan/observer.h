// What a change did, as the simulated processes and nodes show it, and the same as a plan has it.
#pragma once

#include <set>
#include <string>

#include "plan/plan.h"
#include "sim/world.h"

namespace muster::sim {

// Facts as lines of text, such as "a/Model 2 replaced", so that a difference explains itself.
using Facts = std::set<std::string>;

struct Account {
  Facts fates;    // Which ranks were started, stopped, replaced, reconfigured or left waiting.
  Facts nodes;    // Where those were before, and are now.
  Facts gaps;     // The deployments that had no replica at some time.
  Facts emptied;  // The ranks that had none before they were replaced.
  std::int64_t spare_cpus = 0;
  bool ran_short = false;  // Something had to wait for room.
};

Account AccountOf(const plan::Plan& plan);

// Runs the world until it is quiet.
Account Observe(World& world);

}  // namespace muster::sim
