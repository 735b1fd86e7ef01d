// The engine on Kubernetes: one Pod a replica, placed by kube-scheduler.
#pragma once

#include <memory>
#include <string>

#include "engine/engine.h"
#include "kube/credentials.h"
#include "net/loop.h"
#include "protocol/pod.h"

namespace muster::engine {

// `runner_key` opens the runners' links. Blocks, and throws Error if the cluster has no scope in
// the store, or a later term has been opened.
std::unique_ptr<Engine> OpenKubeEngine(net::Loop& loop, kube::Credentials credentials,
                                       protocol::PodControllerBootstrap site,
                                       std::string runner_key, Term term, EngineHandlers handlers);

}  // namespace muster::engine
