#include "operator/metrics_port.h"

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string_view>
#include <system_error>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "net/sockets.h"
#include "protocol/meters.h"

namespace muster::service {
namespace {

// It holds "HOST PORT".
fs::path MetricsAddressFile(const protocol::Layout& layout) {
  return layout.root() / "metrics-address";
}

std::optional<net::Address> RecallMetricsAddress(const protocol::Layout& layout) {
  net::Address address;
  if (std::ifstream(MetricsAddressFile(layout)) >> address.host >> address.port) return address;
  return std::nullopt;
}

Fd ListenForScrapes(const net::Address& address, const MetricsPortWish& wish) {
  if (address.port != 0 && address.port == wish.grpc_port) {
    throw Error(fmt::format("port {} is the gRPC port", address.port));
  }
  return net::ListenTcp(address);
}

}  // namespace

std::optional<int> MetricsPortFromEnvironment() {
  const char* variable = std::getenv("MUSTER_METRICS_PORT");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return std::nullopt;
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  if (error == std::errc() && end == text.end()) return port;
  throw Error(fmt::format("MUSTER_METRICS_PORT must be from 0 to 65535, not {:?}", text));
}

MetricsPort OpenMetricsPort(const protocol::Layout& layout, const MetricsPortWish& wish) {
  const auto earlier = wish.adopting ? RecallMetricsAddress(layout) : std::nullopt;
  net::Address address = earlier.value_or(net::Address{"127.0.0.1", protocol::kMetricsPort});
  address.host = wish.host.value_or(address.host);
  const bool any_port = wish.port == 0;
  if (!any_port || !earlier) address.port = wish.port.value_or(address.port);
  try {
    return {.listener = ListenForScrapes(address, wish)};
  } catch (const Error& error) {
    if (any_port && earlier) return OpenMetricsPort(layout, {.host = address.host, .port = 0});
    const std::string advice =
        fmt::format("{}. Free that address, or choose another with {}--metrics-port", error.what(),
                    wish.host ? "--metrics-host and " : "");
    if (wish.port || wish.host) throw Error(advice);
    return {.warning = "no metrics are served: " + advice};
  }
}

void RememberMetricsPort(const protocol::Layout& layout, const Fd& listener) {
  if (!listener) return;
  try {
    const net::Address address = net::BoundAddress(listener.get());
    ReplaceFile(MetricsAddressFile(layout), fmt::format("{} {}\n", address.host, address.port),
                Survives::kProcessCrash);
  } catch (const Error& error) {
    LogWarning("the next operator may serve metrics elsewhere: {}", error.what());
  }
}

}  // namespace muster::service
