// The names and counters that records, routes and messages share.
#pragma once

#include <cstdint>
#include <string>

namespace muster {

// Numbers a cluster's controllers. Whoever has seen a term refuses all lower ones.
using Term = std::int64_t;

// Numbers a cluster's gangs. It never repeats, so it orders a slot's holders and names a gang.
using Epoch = std::int64_t;

using ClusterId = std::string;  // Lower-case letters and digits.
using ReplicaId = std::string;  // Eight lower-case letters and digits.
using NodeName = std::string;

}  // namespace muster
