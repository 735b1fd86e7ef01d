// Deletes Pods, and does not wait for ever for a node that never confirms it.
#pragma once

#include <map>
#include <string>

#include "kube/client.h"
#include "pod_operator/pod_sighting.h"

namespace muster::service {

class Sweeper {
 public:
  explicit Sweeper(kube::Client& client) : client_(client) {}

  // All the Pods that are left over now. Goes on until a later call leaves them out.
  void Sweep(const PodsByName& pods);

 private:
  struct Removal {
    explicit Removal(net::Loop& loop) : since(loop.Now()), again(loop) {}

    std::string name;
    Time since;
    kube::Pending call;
    net::Timer again;
  };

  void Delete(const std::string& uid);

  kube::Client& client_;
  std::map<std::string, Removal> removals_;  // By uid.
};

}  // namespace muster::service
