#include "spec/ports.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "spec/rules.h"

namespace muster::spec {
namespace {

constexpr int kMaxPort = 65'535;

// Empty text is the same as leaving the key out.
Rule AnyText(std::string& target) {
  return [&target](const Field& field) { target = field.AsText().value_or(""); };
}

// Paths are compared with it as they are sent, so it has nothing that a client would encode.
void ReadRootPath(const Field& field, std::string& root) {
  AnyText(root)(field);
  while (root.ends_with('/')) root.pop_back();
  const auto is_plain = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           std::string_view("/-._~:@+=,").find(c) != std::string_view::npos;
  };
  if (!root.empty() && !root.starts_with('/')) {
    field.Expected("a path that starts with '/'");
  } else if (!std::ranges::all_of(root, is_plain)) {
    field.Expected("a path of ASCII letters, digits and the marks /-._~:@+=,");
  }
}

void SettleTls(const Field& field, const TlsOptions& tls, HttpOptions& http) {
  if (tls == TlsOptions()) return;
  if (tls.certificate_file.empty() || tls.key_file.empty()) {
    return field.Error("needs both 'ssl_certfile' and 'ssl_keyfile' for TLS");
  }
  if (!tls.ca_file.empty()) {
    field.Find("ssl_ca_certs")
        ->Warn("only completes the certificate's chain: clients are not asked for certificates");
  }
  http.tls = tls;
}

void ReadServicers(const Field& field, std::vector<std::string>& servicers) {
  field.ForEachItem("each item of 'grpc_servicer_functions'", [&](const Field& item) {
    const auto path = item.AsName();
    if (!path) return;
    const std::size_t split = path->find_last_of(".:");
    if (split == std::string::npos || split == 0 || split + 1 == path->size()) {
      return item.Expected("an import path such as 'shop_pb2_grpc.add_ShopServicer_to_server'");
    }
    servicers.push_back(*path);
  });
}

}  // namespace

void ReadHttpOptions(const Field& field, HttpOptions& http) {
  TlsOptions tls;
  const bool is_map = field.ReadKeys({
      {"host", Name(http.host)},
      {"port", Integer(http.port, 1, kMaxPort)},
      {"request_timeout_s", SecondsOrNever(http.request_timeout)},
      {"keep_alive_timeout_s", Seconds(http.keep_alive_timeout, kMillisecond)},
      {"root_path", With(ReadRootPath, http.root_path)},
      {"ssl_keyfile", AnyText(tls.key_file)},
      {"ssl_certfile", AnyText(tls.certificate_file)},
      {"ssl_keyfile_password", AnyText(tls.key_password)},
      {"ssl_ca_certs", AnyText(tls.ca_file)},
  });
  if (!is_map) return;
  SettleTls(field, tls, http);
  field.value().Erase("ssl_keyfile_password");
}

void ReadGrpcOptions(const Field& field, GrpcOptions& grpc) {
  field.ReadKeys({
      {"grpc_servicer_functions", With(ReadServicers, grpc.servicers)},
      {"port", Integer(grpc.port, 0, kMaxPort)},
      {"request_timeout_s", SecondsOrNever(grpc.request_timeout)},
  });
  if (grpc.port == 0) grpc.servicers.clear();  // As in Ray, it turns gRPC off.
}

}  // namespace muster::spec
