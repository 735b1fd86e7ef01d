// A plan in words.
#pragma once

#include <string>
#include <vector>

#include "core/records.h"
#include "plan/plan.h"

namespace muster::plan {

// "start", "reconfigure".
[[nodiscard]] std::string NameOf(Action action);

// "new resources and user_config", or empty if nothing does. A policy's `num_replicas` does not
// count, since replicas that start and stop tell of that.
[[nodiscard]] std::string WhatDiffers(const core::GangRecord& old, const core::GangRecord& now);
[[nodiscard]] std::string WhatDiffers(spec::Policy old, const spec::Policy& now);

// "0-3, 7". Requires: they ascend.
[[nodiscard]] std::string RankList(const std::vector<Replica>& replicas);

// Its reason, and where its replicas are and go.
[[nodiscard]] std::string NoteOf(const Change& change);

// One sentence.
[[nodiscard]] std::string SummaryOf(const Plan& plan);

}  // namespace muster::plan
