#include "kube/credentials.h"

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"

namespace muster::kube {

Credentials InClusterCredentials() {
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr) {
    throw Error("this command runs only in a Kubernetes Pod; see `muster kube install`");
  }
  const fs::path account = "/var/run/secrets/kubernetes.io/serviceaccount";
  return {.host = host,
          .port = std::stoi(port),
          .authority = ReadFile(account / "ca.crt"),
          .space = ReadFile(account / "namespace"),
          .token_file = account / "token"};
}

}  // namespace muster::kube
