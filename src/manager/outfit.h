// What the manager makes for one MusterService, which owns it all. Does no I/O.
#pragma once

#include <vector>

#include <nlohmann/json.hpp>

#include "kube/api.h"

namespace muster::manager {

struct Piece {
  kube::Kind kind;
  kube::Json object;
};

// With fresh random content, so they are only ever created.
[[nodiscard]] std::vector<Piece> SecretsOf(const kube::Json& service);

// The account, its binding and the operator, which is pulled as the manager's own Pod was.
[[nodiscard]] std::vector<Piece> OutfitOf(const kube::Json& service, const kube::Json& manager_pod);

// The service's account, as a subject of a binding.
[[nodiscard]] kube::Json SubjectOf(const std::string& space, const std::string& service);

}  // namespace muster::manager
