// `http_options` and `grpc_options`: what the gateway listens on, and how.
#pragma once

#include "spec/field.h"
#include "spec/model.h"

namespace muster::spec {

// Takes the key's password out of the document, so that it is not among the submitted keys.
void ReadHttpOptions(const Field& field, HttpOptions& http);

void ReadGrpcOptions(const Field& field, GrpcOptions& grpc);

}  // namespace muster::spec
