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

// A commit with a larger record is refused.
inline constexpr std::size_t kMaxKubeRecordBytes = std::size_t{32} << 20;

// Scopes are named as in the local store. Each is the ConfigMap kube::Names::Anchor(scope) and what
// that owns. `owner`, the MusterService, owns the scopes that this store creates.
//
// A commit that threw anything but Superseded may be made again in the same term.
std::unique_ptr<Store> OpenKubeStore(kube::Credentials credentials, std::string service,
                                     std::optional<kube::Owner> owner = std::nullopt);

}  // namespace muster::store
