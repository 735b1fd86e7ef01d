// What all of the gateway's connections share.
#pragma once

#include <cstddef>
#include <ctime>
#include <random>
#include <string>
#include <string_view>

#include "gateway/access_log.h"
#include "gateway/certificate.h"
#include "gateway/dispatcher.h"
#include "gateway/grpc_port.h"
#include "gateway/meters.h"
#include "gateway/poller.h"
#include "gateway/timeouts.h"
#include "gateway/upstream.h"
#include "net/loop.h"
#include "spec/model.h"

namespace muster::gateway {

class Proxy {
 public:
  Proxy(net::Loop& event_loop, AccessLog::Sink access_lines, std::size_t descriptors);

  void SetOptions(const spec::HttpOptions& options);

  // A random UUID. Not a secret.
  std::string NewRequestId();

  // The present time, as a Date header has it.
  std::string_view Date();

  // Whether there is a descriptor for another client. The last are kept for handle calls, on which
  // the requests that hold the rest may be waiting.
  [[nodiscard]] bool HasRoomForClient(bool for_calls) const {
    return poller.size() < most_client_sockets_ - (for_calls ? 0 : most_client_sockets_ / 8);
  }

  // Closes a connection that is doing no work. Returns whether there was one.
  bool ShedConnection();

  net::Loop& loop;
  Poller poller;
  UpstreamPool pool;
  Meters meters{loop.Now()};
  Dispatcher dispatcher;
  // For the cluster's controller.
  decltype(Hooks::on_drained) on_drained = Hooks().on_drained;
  decltype(Hooks::on_load) on_load = Hooks().on_load;

  Certificate certificate;
  std::string root_path;
  GrpcPort grpc{*this, loop};

  AccessLog access_log;
  bool logs_access = true;
  bool draining = false;  // See Drain.

  TimeoutList requests;  // Until their reply ends.
  // A client is in at most one of these.
  TimeoutList awaiting_head;
  TimeoutList idle;
  TimeoutList stalled;
  TimeoutList lingering;

 private:
  Hooks DispatcherHooks();

  std::size_t most_client_sockets_;
  net::Timer wake_;
  std::mt19937_64 random_;
  std::time_t date_time_ = 0;
  std::string date_;
};

}  // namespace muster::gateway
