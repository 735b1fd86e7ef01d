// A client's connection to the gRPC port: HTTP/2, by nghttp2, with a call on each stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "gateway/connection.h"
#include "gateway/grpc_call.h"
#include "gateway/proxy.h"

struct nghttp2_session;

namespace muster::gateway {

class GrpcClient final : public Connection, private Timeout, private GrpcCall::Caller {
 public:
  GrpcClient(Proxy& proxy, Fd socket, std::string address);

 private:
  struct Callbacks;

  [[nodiscard]] bool WantsInput() const override;
  std::size_t OnInput(std::string_view bytes) override;
  void OnEnd() override;
  void OnWritten() override;
  void OnTimeout() override;
  [[nodiscard]] std::string_view address() const override { return address_; }
  [[nodiscard]] bool came_by_tls() const override { return secure(); }
  [[nodiscard]] std::size_t& metadata_room() override { return metadata_room_; }
  void Attend(std::int32_t stream) override;

  // Null if the stream is not a call's, or is closed.
  GrpcCall* Find(std::int32_t stream);
  void Advance(std::int32_t stream, GrpcCall& call);
  void SendFrames();
  // Starts the timeout that suits what the connection now waits for, if any.
  void AwaitClient();

  Proxy& proxy_;
  std::string address_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
  std::map<std::int32_t, GrpcCall> calls_;
  std::set<std::int32_t> due_;  // Streams that are to be advanced.
  std::int32_t arriving_ = 0;   // The stream whose headers are not whole yet, if any.
  std::size_t metadata_room_ = kGrpcConnectionMetadataBytes;
  bool heard_ = false;
  bool told_to_leave_ = false;
};

}  // namespace muster::gateway
