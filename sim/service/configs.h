// The configs that simulated users deploy. How an application behaves is in its environment, so
// that a cluster config can change it too.
#pragma once

#include <string>

#include "service/changes.h"

namespace muster::service::model {

enum class Flaw { kNone, kNeverStarts, kAnswersErrors };

[[nodiscard]] Intake AppOf(const std::string& name, int replicas, Flaw flaw = Flaw::kNone);
[[nodiscard]] spec::ClusterConfig ClusterOf(int version, Flaw flaw = Flaw::kNone);

[[nodiscard]] Flaw FlawOf(const spec::Submission& app);

// What a controller makes of the target, by Ray's rounding.
[[nodiscard]] int ReplicasOf(const spec::Submission& app, const protocol::Target& target);

}  // namespace muster::service::model
