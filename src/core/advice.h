// What custom autoscaling policies are asked, and what becomes of their answers. A policy only says
// how many replicas are needed: the factors, bounds and delays stay the autoscaler's.
#pragma once

#include <string>

#include "core/turn.h"
#include "protocol/policy.h"

namespace muster::core {

// Whether it autoscales by a policy of its own, or of its application.
[[nodiscard]] bool FollowsPolicy(const App& app, const Deployment& deployment);

[[nodiscard]] protocol::ScalingQuestion QuestionFor(const State& state, const App& app, Time now);

void TakeAdvice(Turn& turn, App& app, const protocol::ScalingAnswer& answer);

// Holds the count of each deployment that follows a policy, and has its status give the reason.
void WithdrawAdvice(Turn& turn, App& app, const std::string& fault);

}  // namespace muster::core
