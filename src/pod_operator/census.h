// Follows all the Pods of a service.
#pragma once

#include <string>
#include <string_view>

#include "kube/names.h"
#include "kube/watch.h"
#include "pod_operator/pod_sighting.h"

namespace muster::service {

class Census {
 public:
  // Blocks for the first list, and throws Error if that fails. `on_change` comes from the loop,
  // once for a burst of changes.
  Census(kube::Client& client, const kube::Names& names, net::Callback on_change);

  [[nodiscard]] const PodsByName& pods() const { return pods_; }
  [[nodiscard]] bool current() const { return watch_.in_touch(); }

  // Why a Pod of that role does not run, or empty.
  [[nodiscard]] std::string TroubleOf(std::string_view role, const ClusterId& cluster = {}) const;

 private:
  void Changed();

  net::Callback on_change_;
  PodsByName pods_;
  net::Timer burst_;
  kube::Watch watch_;
};

}  // namespace muster::service
