// One gRPC call. Its replica gets it as an HTTP/1.1 request, so it is queued, counted and drained
// as any other.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gateway/delivery.h"
#include "gateway/grpc_wire.h"
#include "gateway/proxy.h"
#include "net/loop.h"

namespace muster::gateway {

// Destroy it only after OnClosed.
class GrpcCall final : private Delivery::Recipient, private Timeout {
 public:
  // The connection that it came on, which outlives it.
  class Caller {
   public:
    [[nodiscard]] virtual std::string_view address() const = 0;
    [[nodiscard]] virtual bool came_by_tls() const = 0;
    // How many more bytes of metadata its calls may hold. Each returns its share as it closes.
    [[nodiscard]] virtual std::size_t& metadata_room() = 0;
    // The stream has something to send, or room for more. Must not reach the call at once.
    virtual void Attend(std::int32_t stream) = 0;

   protected:
    ~Caller() = default;
  };

  GrpcCall(Proxy& proxy, Caller& caller, std::int32_t stream)
      : proxy_(proxy), caller_(caller), stream_(stream) {}

  // What the client sends is only noted, until Advance. So a request that came in one read goes on
  // in one piece, and one that was cancelled in the same read goes nowhere.
  void AddHeader(std::string_view name, std::string_view value);
  void AddData(std::string_view bytes);
  void EndData();
  // Requires: the headers are whole.
  void Advance();

  // How many bytes the client may send besides those that it was allowed before.
  [[nodiscard]] std::size_t TakeCredit();

  // The reply's headers, once: when there is something to send. If it has ended with no message,
  // they hold the trailers too.
  [[nodiscard]] std::optional<Metadata> TakeHeaders();
  [[nodiscard]] std::size_t TakeData(std::span<char> out);
  [[nodiscard]] bool drained() { return reply_.drained(); }
  // Requires: it is drained.
  [[nodiscard]] Metadata Trailers();

  // The client has left the reply unread for too long, so its stream is to be reset.
  [[nodiscard]] bool abandoned() const { return abandoned_; }

  // The stream is gone, whoever ended it.
  void OnClosed();

 private:
  void OnReplyHead(const Head& reply) override;
  std::string& ReplyOutput() override;
  [[nodiscard]] Coding reply_coding() const override { return Coding::kPlain; }
  [[nodiscard]] bool WantsReply() const override { return !reply_.backlogged(); }
  void OnReplyEnd() override;
  void OnFailure(const LocalReply& reply) override;
  void OnShed(const LocalReply& reply) override;
  void OnRoomForBody() override { caller_.Attend(stream_); }
  void OnTimeout() override;

  void AddChunk(std::string_view bytes);
  void Begin();
  [[nodiscard]] std::optional<GrpcStatus> WhyRefused() const;
  void Forward(const Destination& destination);
  void PassBodyOn();
  void SetDeadline();
  void End(const GrpcStatus& status);
  [[nodiscard]] protocol::ReplyKind KindOfReply(std::string_view method) const;

  Proxy& proxy_;
  Caller& caller_;
  std::int32_t stream_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Metadata metadata_;  // With the pseudo-headers.
  std::size_t metadata_bytes_ = 0;
  std::size_t room_taken_ = 0;
  std::string id_;
  std::string app_;
  std::string own_headers_;
  std::string unsent_;  // Of the request's body, in chunks.
  std::size_t credit_ = 0;
  RequestParser request_;
  std::optional<Delivery> delivery_;
  SharedMeter meter_;  // Null unless it has a route.
  std::optional<net::Timer> deadline_;

  std::string reply_encoding_;
  mutable GrpcReply reply_;
  std::uint64_t bytes_sent_ = 0;
  bool lacks_room_ = false;  // For some of its metadata.
  bool has_chunks_ = false;
  bool begun_ = false;
  bool answered_ = false;  // By a Python host.
  bool headers_taken_ = false;
  bool abandoned_ = false;
  bool ended_ = false;  // Nothing more will come from a replica.
};

}  // namespace muster::gateway
