// From Muster's own values to the public shapes of operator/api_types.h.
#pragma once

#include "engine/local/machine.h"
#include "operator/api_types.h"
#include "operator/service_status.h"

namespace muster::service {

api::Status ViewOf(const ServiceStatus& status);
api::Revision ViewOf(const Revision& revision);
api::Event ViewOf(const protocol::Event& event);
api::Node ViewOf(const engine::NodeState& state);
std::map<std::string, double> ViewOf(const spec::Resources& resources);
double ViewOf(Time time);

// "declarative" or "imperative".
std::string SourceOf(const spec::Submission& submission);

}  // namespace muster::service
