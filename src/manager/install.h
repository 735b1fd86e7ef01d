// `muster kube install`.
#pragma once

#include <string>

namespace muster::manager {

struct Installation {
  std::string image;
  std::string space = "muster-system";
  bool single_namespace = false;  // Whether it runs only the services of `space`.
};

// YAML for `kubectl apply`. Throws Error if the image or the namespace cannot be one.
[[nodiscard]] std::string InstallManifests(const Installation& installation);

}  // namespace muster::manager
