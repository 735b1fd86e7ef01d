#include "operator/port_check.h"

#include <string>

#include <fmt/core.h>

#include "service/refusal.h"
#include "tls/context.h"

namespace muster::service {

// Links are left alone: a renewal may point them elsewhere.
void SettleTlsFiles(spec::HttpOptions& asked, const fs::path& folder) {
  if (!asked.tls) return;
  spec::TlsOptions& options = *asked.tls;
  for (std::string* path : {&options.certificate_file, &options.key_file, &options.ca_file}) {
    if (!path->empty()) *path = folder / *path;
  }
  try {
    const tls::Context trial(options);
  } catch (const Error& error) {
    throw Refusal(Refusal::Kind::kInvalid, error.what());
  }
}

void RequireGrpcPort(const spec::GrpcOptions& asked, const spec::GrpcOptions& present,
                     const net::Address& requests) {
  if (asked.servicers.empty() || (!present.servicers.empty() && present.port == asked.port)) return;
  try {
    net::ListenTcp({.host = requests.host, .port = asked.port});
  } catch (const Error& error) {
    throw Refusal(Refusal::Kind::kConflict,
                  fmt::format("{}. Choose another 'port' under 'grpc_options'", error.what()));
  }
}

}  // namespace muster::service
