// Writes the resource's status when it changes, and at most a few times a second.
#pragma once

#include <functional>

#include "kube/client.h"
#include "pod_operator/objects.h"

namespace muster::service {

class StatusWriter {
 public:
  using Maker = std::function<kube::Json(const kube::Json& previous)>;

  // `stored` is what the resource has now.
  StatusWriter(kube::Client& client, const Site& site, kube::Json stored, Maker make);

  // It may have changed.
  void Refresh();

 private:
  void Write();

  kube::Client& client_;
  const Site& site_;
  kube::Json stored_;
  Maker make_;
  bool due_ = false;
  bool unsure_ = false;  // The last write failed, or may have.
  kube::Pending call_;
  net::Timer pause_;
};

}  // namespace muster::service
