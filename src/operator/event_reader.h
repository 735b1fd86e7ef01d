// Reads the events that the operator and the controllers have written to their files.
#pragma once

#include "operator/api_types.h"
#include "operator/log_query.h"
#include "protocol/layout.h"

namespace muster::service {

// Those that `query` wants, oldest first. The cursor holds places in the files, so it outlives any
// process. Throws Refusal if the query names a request that the access log lacks.
api::Events ReadEvents(const protocol::Layout& layout, LogQuery query);

}  // namespace muster::service
