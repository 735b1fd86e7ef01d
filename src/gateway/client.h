// A client's connection: one exchange after another, and a bound on every wait for the client.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/connection.h"
#include "gateway/exchange.h"
#include "gateway/parser.h"
#include "gateway/proxy.h"
#include "gateway/timeouts.h"

namespace muster::gateway {

class Client final : public Connection, private Timeout {
 public:
  // With a gate, which must outlive it, it is a client of the port for handle calls.
  Client(Proxy& proxy, Fd socket, std::string address, CallGate* gate = nullptr);

 private:
  [[nodiscard]] bool WantsInput() const override;
  std::size_t OnInput(std::string_view bytes) override;
  bool PassInput() override { return exchange_ && exchange_->PassBody(); }
  void OnEnd() override;
  void OnWritten() override;
  void OnTimeout() override;

  void AwaitNextRequest();
  void Finish();
  // Starts the timeout of that list, unless it is running.
  void Await(TimeoutList& list);

  Proxy& proxy_;
  std::string address_;
  CallGate* gate_;
  RequestParser request_;
  std::optional<Exchange> exchange_;
  bool shut_down_ = false;  // All is written, and the client has yet to close its side.
};

}  // namespace muster::gateway
