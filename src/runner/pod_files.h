// What a runner brings into a Pod of the user's image, and what it looks for there.
#pragma once

#include "protocol/pod.h"
#include "protocol/pod_site.h"
#include "protocol/runner.h"

namespace muster::runner {

// These copy to pod::kTools, for any user to run. `muster-runner install` does both, and
// `install-runner` only the first.
void InstallRunner(const protocol::PodSite& site);
void InstallSdk(const protocol::PodSite& site);

// Makes the runner's folders, and sets the variables that its process is to inherit.
[[nodiscard]] protocol::RunnerBootstrap SettleIn(const protocol::PodSite& site,
                                                 const protocol::PodRunnerBootstrap& pod);

// Unpacks the orders' code, and gives them this image's Python and folder unless they name ones
// that it has. Throws Error if something is missing.
[[nodiscard]] protocol::Orders FitToPod(protocol::Orders orders, const protocol::PodSite& site,
                                        const protocol::RunnerBootstrap& bootstrap);

}  // namespace muster::runner
