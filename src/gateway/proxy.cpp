#include "gateway/proxy.h"

#include <algorithm>
#include <utility>

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/chrono.h>

#include "gateway/limits.h"

namespace muster::gateway {
namespace {

// Clients can never take the descriptors that logs, saved routes and control links need, nor all of
// those that reaching a replica needs.
std::size_t MostSockets(std::size_t descriptors) {
  return descriptors - std::min<std::size_t>(descriptors / 2, 48);
}

std::size_t MostBeforeClientsWait(std::size_t sockets) {
  return sockets - std::min<std::size_t>(sockets / 4, 256);
}

std::mt19937_64 SeededRandomly() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device(), device(), device()};
  return std::mt19937_64(seed);
}

}  // namespace

Proxy::Proxy(net::Loop& event_loop, AccessLog::Sink access_lines, std::size_t descriptors)
    : loop(event_loop),
      poller(loop),
      pool(loop, poller, MostSockets(descriptors)),
      dispatcher(DispatcherHooks()),
      access_log(loop, std::move(access_lines)),
      requests(loop, std::nullopt),
      awaiting_head(loop, kHeadTimeout),
      idle(loop, std::nullopt),
      stalled(loop, kStallTimeout),
      lingering(loop, kLingerTimeout),
      most_client_sockets_(MostBeforeClientsWait(MostSockets(descriptors))),
      wake_(loop),
      random_(SeededRandomly()) {}

void Proxy::SetOptions(const spec::HttpOptions& options) {
  certificate.SetOptions(options.tls);
  root_path = options.root_path;
  grpc.SetOptions(options.grpc);
  logs_access = options.access_log;
  requests.SetLimit(options.request_timeout);
  idle.SetLimit(options.keep_alive_timeout);
  awaiting_head.SetLimit(
      std::clamp<Duration>(options.keep_alive_timeout, std::chrono::seconds(1), kHeadTimeout));
}

std::string Proxy::NewRequestId() {
  return to_string(boost::uuids::basic_random_generator<std::mt19937_64>(random_)());
}

std::string_view Proxy::Date() {
  if (const std::time_t now = std::time(nullptr); std::exchange(date_time_, now) != now) {
    date_ = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(now));
  }
  return date_;
}

bool Proxy::ShedConnection() {
  // A younger one probably has a request on its way.
  constexpr Duration kAge = std::chrono::seconds(1);
  return lingering.ExpireOneOlderThan(kAge) || awaiting_head.ExpireOneOlderThan(kAge) ||
         pool.CloseOneIdle(kAge) || idle.ExpireOneOlderThan(kAge);
}

Hooks Proxy::DispatcherHooks() {
  return {
      .on_retired = [this](const Replica& replica) { pool.Forget(replica); },
      .on_drained = [this](const ClusterId& cluster) { on_drained(cluster); },
      .on_load = [this](const auto& cluster, const auto& report) { on_load(cluster, report); },
      .wake_at =
          [this](Time time) {
            wake_.After(time - loop.Now(), [this] { dispatcher.Wake(loop.Now()); });
          },
      .meter_of = [this](const protocol::AppRoute& route) { return meters.Of(route); },
  };
}

}  // namespace muster::gateway
