// The store of a service on Kubernetes: ConfigMaps. docs/kubernetes-state.md has the format.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "kube/credentials.h"
#include "kube/names.h"
#include "store/store.h"

namespace muster::store {

// Of a scope's records together. A commit that would pass it is refused.
inline constexpr std::size_t kMaxKubeScopeBytes = std::size_t{32} << 20;

// Scopes are named as in the local store. Each is the ConfigMap kube::Names::Anchor(scope) and what
// that owns. `owner`, the MusterService, owns the scopes that this store creates.
//
// Only the store that claimed a term can commit in it. A commit is stored whole or not at all, and
// one that threw anything but Superseded may be made again.
std::unique_ptr<Store> OpenKubeStore(kube::Credentials credentials, std::string service,
                                     std::optional<kube::Owner> owner = std::nullopt);

}  // namespace muster::store
