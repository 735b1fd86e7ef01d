#include "manager/main.h"

#include <csignal>
#include <cstdlib>
#include <optional>

#include "base/error.h"
#include "base/log.h"
#include "kube/election.h"
#include "manager/manager.h"
#include "manager/names.h"
#include "protocol/pod.h"

namespace muster::manager {

void Main(bool single_namespace) {
  net::Loop loop;
  loop.OnSignals({SIGTERM, SIGINT}, [&](int) { loop.Stop(); });
  kube::Client client(loop, kube::InClusterCredentials());
  const char* name = std::getenv(protocol::pod::kNameVariable);
  if (name == nullptr) throw Error("this Pod is not the one that `muster kube install` describes");
  const kube::Reply own_pod = client.Call(client.In(kube::kPod).Get(name));
  own_pod.Check("read the manager's own Pod");

  const std::string space = single_namespace ? client.credentials().space : "";
  std::optional<Manager> manager;
  kube::Election election(client, {.lease = kManager,
                                   .identity = name,
                                   .on_won =
                                       [&] {
                                         LogInfo("managing the services of {}",
                                                 space.empty() ? "all namespaces" : space);
                                         manager.emplace(client, space, own_pod.Object());
                                       },
                                   .on_lost =
                                       [&] {
                                         LogWarning("lost the Lease, and waits to win it again");
                                         manager.reset();
                                       }});
  loop.Run();
  election.Release();
}

}  // namespace muster::manager
