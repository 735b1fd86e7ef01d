#include "gateway/grpc_call.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "gateway/buffer.h"
#include "gateway/entrance.h"
#include "gateway/grpc_routing.h"
#include "gateway/limits.h"
#include "gateway/trace.h"

namespace muster::gateway {
namespace {

// The type of a Python host's reply, whose last frame holds the trailers.
constexpr std::string_view kReplicaReplyType = "application/grpc-web";

// A client that does not speak gRPC would take 200 for success, whatever the trailers say.
std::string HttpStatusFor(const Metadata& request) {
  if (!IsGrpcType(ValueOf(request, "content-type"))) return "415";
  return ValueOf(request, ":method") == "POST" ? "200" : "405";
}

// The refusal of too much metadata is a gRPC status only if these headers are known.
bool ShowsGrpc(std::string_view header) { return header == "content-type" || header == ":method"; }

// The request that a client of the HTTP port would have sent. nghttp2 has checked each name and
// value, and the parser checks them again.
std::string RequestHeadOf(const Metadata& metadata) {
  constexpr auto kRestated = std::to_array<std::string_view>({"content-length", "expect", "host"});
  const std::string_view authority = ValueOf(metadata, ":authority");
  std::string head;
  Append(head, "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nHost: ",
         IsHost(authority) ? authority : "", "\r\n");
  for (const auto& [name, value] : metadata) {
    if (name.starts_with(':') || std::ranges::count(kRestated, name) > 0) continue;
    Append(head, name, ": ", value, "\r\n");
    if (name == "multiplexed_model_id") Append(head, "serve_", name, ": ", value, "\r\n");
  }
  return head += "\r\n";
}

}  // namespace

void GrpcCall::AddHeader(std::string_view name, std::string_view value) {
  metadata_bytes_ += name.size() + value.size();
  const std::size_t cost = sizeof(Metadata::value_type) + name.size() + value.size();
  std::size_t& room = caller_.metadata_room();
  if (cost > room) lacks_room_ = true;
  if (!lacks_room_ && metadata_bytes_ <= kMaxHeadBytes && metadata_.size() <= kMaxHeaders) {
    room -= cost;
    room_taken_ += cost;
    metadata_.emplace_back(name, value);
  } else if (ShowsGrpc(name) && ValueOf(metadata_, name).empty() && !value.empty()) {
    metadata_.emplace_back(name, value);
  }
}

void GrpcCall::AddData(std::string_view bytes) {
  credit_ += bytes.size();
  if (ended_ || bytes.empty()) return;
  AddChunk(bytes);
}

void GrpcCall::EndData() {
  AddChunk("");
  unsent_ += "\r\n";
}

// The parser takes a chunk's line end only with the next chunk's size, so they are written
// together.
void GrpcCall::AddChunk(std::string_view bytes) {
  const std::string_view line_end = std::exchange(has_chunks_, true) ? "\r\n" : "";
  Append(unsent_, line_end, fmt::format("{:x}\r\n", bytes.size()), bytes);
}

void GrpcCall::Advance() {
  if (!std::exchange(begun_, true)) Begin();
  if (!ended_) PassBodyOn();
  // A client that leaves its reply unread must not hold a replica, or the stream, for ever.
  if ((ended_ || reply_.backlogged()) && !IsIn(proxy_.stalled)) proxy_.stalled.Start(*this);
}

std::size_t GrpcCall::TakeCredit() {
  return ended_ || delivery_->WantsBody() ? std::exchange(credit_, 0) : 0;
}

void GrpcCall::Begin() {
  id_ = ValueOf(metadata_, "request_id");
  if (id_.empty()) id_ = proxy_.NewRequestId();
  if (const auto refusal = WhyRefused()) return End(*refusal);
  request_.ReadHead(RequestHeadOf(metadata_));
  if (const auto& fault = request_.fault()) {
    return End(
        {fault->status == 400 ? GrpcCode::kInternal : GrpcCode::kResourceExhausted, fault->reason});
  }
  const auto route = RouteCall(ValueOf(metadata_, ":path"), ValueOf(metadata_, "application"),
                               request_.head(), proxy_.dispatcher, proxy_.draining);
  if (const auto* destination = std::get_if<Destination>(&route)) return Forward(*destination);
  const auto& answer = std::get<GrpcAnswer>(route);
  reply_.input() = answer.frame;
  End(answer.status);
}

std::optional<GrpcStatus> GrpcCall::WhyRefused() const {
  if (const auto refusal = CheckTls(proxy_.certificate, caller_.came_by_tls())) {
    return GrpcStatus{GrpcCode::kUnavailable, refusal->body};
  }
  if (metadata_bytes_ > kMaxHeadBytes || metadata_.size() > kMaxHeaders) {
    return GrpcStatus{
        GrpcCode::kResourceExhausted,
        fmt::format("The metadata exceeds {} bytes or {} entries.", kMaxHeadBytes, kMaxHeaders)};
  }
  if (lacks_room_) {
    return GrpcStatus{GrpcCode::kResourceExhausted,
                      fmt::format("The metadata of this connection's open calls exceeds {} bytes.",
                                  kGrpcConnectionMetadataBytes)};
  }
  if (HttpStatusFor(metadata_) != "200") {
    return GrpcStatus{GrpcCode::kUnimplemented, "This port serves only gRPC."};
  }
  if (const auto timeout = ValueOf(metadata_, "grpc-timeout");
      !timeout.empty() && !ParseGrpcTimeout(timeout)) {
    return GrpcStatus{GrpcCode::kInternal, "The grpc-timeout is malformed."};
  }
  return std::nullopt;
}

void GrpcCall::Forward(const Destination& destination) {
  app_ = destination.match.route->app;
  Append(own_headers_, "X-Muster-Grpc: ", ValueOf(metadata_, ":path"), "\r\n");
  const Forwarding forwarding{.target = {.path = app_},
                              .match = destination.match,
                              .client_address = caller_.address(),
                              .request_id = id_,
                              .secure = caller_.came_by_tls(),
                              .own_headers = own_headers_};
  meter_ = destination.app->meter();
  delivery_.emplace(proxy_, static_cast<Recipient&>(*this), request_, forwarding);
  PassBodyOn();
  SetDeadline();
  delivery_->Start(destination);
}

void GrpcCall::PassBodyOn() {
  if (!unsent_.empty()) delivery_->ReadBody(unsent_);
  Recycle(unsent_);
}

void GrpcCall::SetDeadline() {
  std::optional<Duration> limit = ParseGrpcTimeout(ValueOf(metadata_, "grpc-timeout"));
  if (const auto ours = proxy_.grpc.request_timeout(); ours && (!limit || *ours < *limit))
    limit = ours;
  if (!limit) return;
  deadline_.emplace(proxy_.loop).After(*limit, [this, limit = *limit] {
    End({GrpcCode::kDeadlineExceeded,
         fmt::format("Request timed out after {}s.", FormatSeconds(limit))});
  });
}

void GrpcCall::OnReplyHead(const Head& reply) {
  if (reply.status < 200) return;
  if (reply.status == 200 && reply.FindNamed("content-type") == kReplicaReplyType) {
    answered_ = true;
    reply_encoding_ = reply.FindNamed("grpc-encoding").value_or("");
  } else if (reply.status >= 500) {
    End({GrpcCode::kInternal,
         fmt::format("The replica answered with status {}. See its log.", reply.status)});
  } else {
    End({GrpcCode::kUnimplemented, "Only a Python deployment can serve gRPC."});
  }
}

std::string& GrpcCall::ReplyOutput() {
  caller_.Attend(stream_);
  return reply_.input();
}

void GrpcCall::OnReplyEnd() { End({GrpcCode::kInternal, "The replica's reply had no status."}); }

void GrpcCall::OnFailure(const LocalReply& reply) {
  if (reply.status == 503) return End({GrpcCode::kUnavailable, reply.body});
  End({GrpcCode::kInternal, reply.status == 500 ? "The replica died." : reply.body});
}

void GrpcCall::OnShed(const LocalReply& reply) { End({GrpcCode::kResourceExhausted, reply.body}); }

void GrpcCall::OnTimeout() {
  End({GrpcCode::kCancelled, "The client stopped reading the reply."});
  abandoned_ = true;
  caller_.Attend(stream_);
}

std::optional<Metadata> GrpcCall::TakeHeaders() {
  if (headers_taken_ || (!ended_ && reply_.input().empty())) return std::nullopt;
  headers_taken_ = true;
  Metadata headers{{":status", HttpStatusFor(metadata_)}, {"content-type", std::string(kGrpcType)}};
  if (!reply_encoding_.empty()) headers.emplace_back("grpc-encoding", reply_encoding_);
  if (drained()) std::ranges::move(Trailers(), std::back_inserter(headers));
  return headers;
}

std::size_t GrpcCall::TakeData(std::span<char> out) {
  const std::size_t size = reply_.Take(out);
  bytes_sent_ += size;
  if (size == 0) return size;
  StopTimeout();
  if (ended_ || reply_.backlogged()) proxy_.stalled.Start(*this);
  if (!ended_) delivery_->OnRoomForReply();
  return size;
}

Metadata GrpcCall::Trailers() {
  Metadata trailers = *reply_.trailers();
  trailers.emplace(trailers.begin(), "request_id", id_);
  return trailers;
}

void GrpcCall::OnClosed() {
  caller_.metadata_room() += std::exchange(room_taken_, 0);
  if (!begun_) return;
  End({GrpcCode::kCancelled});
  const std::string_view method = ValueOf(metadata_, ":path");
  if (IsBuiltInMethod(method)) return;
  const auto took = std::chrono::steady_clock::now() - began_;
  proxy_.meters.CountReply(meter_, KindOfReply(method), took);
  if (!proxy_.logs_access) return;
  proxy_.access_log.Add({
      .client = caller_.address(),
      .request_id = id_,
      .method = "GRPC",
      .path = method,
      .status = HttpStatusOf(*reply_.trailers()),
      .bytes = bytes_sent_,
      .took = std::chrono::duration_cast<std::chrono::microseconds>(took),
      .app = app_,
      .replica = delivery_ ? std::string_view(delivery_->replica_id()) : "",
      .cut = !drained(),
      .trace_id = TraceIdOf(request_.head()),
  });
}

// A client chooses the method, so it is named only if a replica has shown that it exists.
protocol::ReplyKind GrpcCall::KindOfReply(std::string_view method) const {
  const Metadata& trailers = *reply_.trailers();
  const int code = GrpcCodeOf(trailers);
  const bool exists = answered_ && code != static_cast<int>(GrpcCode::kUnimplemented);
  return {.status = HttpStatusOf(trailers),
          .grpc_code = code,
          .via = protocol::Via::kGrpc,
          .method = std::string(exists ? method : protocol::kOtherMethod)};
}

void GrpcCall::End(const GrpcStatus& status) {
  if (std::exchange(ended_, true)) return;
  reply_.End(status);
  StopTimeout();
  deadline_.reset();
  caller_.Attend(stream_);
  if (!delivery_) return;
  delivery_->CountReply(HttpStatusOf(*reply_.trailers()));
  delivery_->Cancel();
}

}  // namespace muster::gateway
