// One request and its reply, as the client sees them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "gateway/call_gate.h"
#include "gateway/connection.h"
#include "gateway/delivery.h"
#include "gateway/parser.h"
#include "gateway/proxy.h"
#include "gateway/timeouts.h"

namespace muster::gateway {

// It writes to the client whenever its state changes, so Connection::OnWritten learns of each step.
// Destroy it only once it has ended.
class Exchange final : private Delivery::Recipient, private Timeout {
 public:
  // All of these outlive it. `gate` is null at the public port.
  Exchange(Proxy& proxy, Connection& client, std::string_view client_address,
           RequestParser& request, CallGate* gate);

  // Each takes what follows the head, and returns how much of it belongs to this request.
  // Requires: the parser has a whole head or a fault.
  std::size_t Begin(std::string_view bytes);
  std::size_t ReadBody(std::string_view bytes);
  // Returns whether some of the body went straight from the client to the replica.
  bool PassBody() { return !ended_ && delivery_->PassBody(client_); }

  [[nodiscard]] bool WantsBody() const { return ended_ || delivery_->WantsBody(); }
  void OnRoomForReply();

  // The client is at fault: tells it so if that is still possible, and gives up the connection.
  void Refuse(const Fault& fault);
  void OnClientLeft();

  // The reply is whole or cut. What is left of the request's body is read and dropped.
  [[nodiscard]] bool ended() const { return ended_; }
  // It has become a WebSocket, whose bytes pass both ways unread.
  [[nodiscard]] bool is_tunnel() const { return status_ == 101; }
  [[nodiscard]] bool keep_alive() const { return keep_alive_; }
  // Whether a plain close would make the reply look whole when it is not.
  [[nodiscard]] bool needs_reset() const { return cut_ && ends_by_close_; }

 private:
  void OnReplyHead(const Head& reply) override;
  std::string& ReplyOutput() override;
  Connection* ReplyConnection() override { return &client_; }
  [[nodiscard]] Coding reply_coding() const override { return coding_; }
  [[nodiscard]] bool WantsReply() const override { return !client_.backlogged(); }
  void OnReplyEnd() override { End(); }
  void OnFailure(const LocalReply& reply) override { Answer(reply); }
  // Even a client that was not paused is now waited for, and so needs its timeout.
  void OnRoomForBody() override { client_.Schedule(); }
  void OnTimeout() override;

  std::variant<LocalReply, Destination> FindRoute(Target& target);
  std::size_t Forward(const Target& target, const Destination& destination, std::string_view bytes);
  // Ends it with this reply or, if another has begun, by cutting that.
  void Answer(const LocalReply& reply);
  void End();
  [[nodiscard]] bool ClientAwaitsContinue() const;

  Proxy& proxy_;
  Connection& client_;
  std::string_view client_address_;
  RequestParser& request_;
  CallGate* gate_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::uint64_t output_start_;
  std::string id_;
  std::string_view path_;
  std::optional<Delivery> delivery_;
  SharedMeter meter_;  // Null unless it has a route.

  int status_ = 0;  // Until the final head is written.
  Coding coding_ = Coding::kPlain;
  bool keep_alive_;
  bool built_in_ = false;
  bool ends_by_close_ = false;
  bool continued_ = false;
  bool cut_ = false;
  bool ended_ = false;
};

}  // namespace muster::gateway
