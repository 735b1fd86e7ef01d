// Finds out, before a change is stored, whether a gateway on this machine could obey its options.
#pragma once

#include "base/files.h"
#include "net/sockets.h"
#include "spec/model.h"

namespace muster::service {

// Makes the paths of the TLS files absolute, from `folder`, and loads them. Throws Refusal.
void SettleTlsFiles(spec::HttpOptions& asked, const fs::path& folder);

// Throws Refusal if the gRPC port is taken, unless by a gateway that has the `present` options.
// `requests` is where the gateway listens for HTTP.
void RequireGrpcPort(const spec::GrpcOptions& asked, const spec::GrpcOptions& present,
                     const net::Address& requests);

}  // namespace muster::service
