#include "protocol/pod_site.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "protocol/pod.h"

namespace muster::protocol {

PodSite PodSite::FromEnvironment() {
  Environment variables = CurrentEnvironment();
  for (const char* name : {pod::kNameVariable, pod::kIpVariable}) {
    if (variables[name].empty()) {
      throw Error(std::string("this command is for Muster's own Pods, which have ") + name);
    }
  }
  return {.name = variables[pod::kNameVariable],
          .ip = variables[pod::kIpVariable],
          .node = variables[pod::kNodeVariable],
          .bootstrap = variables[pod::kBootstrapVariable],
          .root = variables[kRootVariable]};
}

fs::path PodSite::Path(std::string_view path) const { return root + std::string(path); }

fs::path PodSite::KeyFile(std::string_view which) const { return Path(pod::kKeys) / which; }

std::string PodSite::Key(std::string_view which) const { return ReadFile(KeyFile(which)); }

std::string PodSite::AnyHost() const {
  if (!root.empty()) return ip;
  return ip.find(':') == std::string::npos ? "0.0.0.0" : "::";
}

}  // namespace muster::protocol
