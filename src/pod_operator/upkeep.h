// Keeps Kubernetes objects in being: applies each when it changes, and again if it is deleted.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "kube/watch.h"
#include "pod_operator/objects.h"

namespace muster::service {

class Upkeep {
 public:
  // `on_change` is called from the loop when an address or a fault may have changed.
  Upkeep(kube::Client& client, const Site& site, net::Callback on_change);

  // All that is wanted now. Of what is left out, only the resource's own Services are deleted: the
  // rest goes with its owner.
  void Want(const std::vector<WantedObject>& objects);

  // A Service's cluster IP. Empty until it has been applied.
  [[nodiscard]] std::string AddressOf(const std::string& service) const;

  // What the API server has refused, one object a line.
  [[nodiscard]] std::string Faults() const;

 private:
  struct Entry {
    explicit Entry(net::Loop& loop) : retry(loop) {}

    WantedObject wanted;
    std::string address;
    bool reclaims_address = false;
    std::string fault;
    Duration pause{};
    Time applied_at;
    kube::Pending call;
    net::Timer retry;
  };

  void Apply(Entry& entry);
  void OnApplied(Entry& entry, const kube::Reply& reply, bool outdated);
  void ApplyLater(Entry& entry);
  void OnDeleted(const kube::Kind& kind, const kube::Json& object);
  void OnListed(const kube::Kind& kind);
  void DeleteUnwantedServices();

  kube::Client& client_;
  const Site& site_;
  net::Callback on_change_;
  std::map<std::string, Entry> entries_;  // By "KIND NAME", as is the next.
  std::set<std::string> present_;
  std::map<std::string, kube::Pending> own_services_;  // With the deletion, if there is one.
  std::vector<std::unique_ptr<kube::Watch>> watches_;
};

}  // namespace muster::service
