#include "gateway/grpc_client.h"

#include <nghttp2/nghttp2.h>

#include <array>
#include <ranges>
#include <utility>
#include <vector>

#include "base/error.h"
#include "gateway/limits.h"

namespace muster::gateway {
namespace {

// A client that asks for more frames than it reads is not heard until it catches up.
constexpr std::size_t kMaxQueuedFrames = 4 * kMaxGrpcStreams;
// Each stream's own window is what bounds memory, so this one is kept out of the way.
constexpr std::int32_t kConnectionWindowBytes = 16 << 20;

std::string_view TextAt(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// They point into `metadata`. nghttp2 copies the texts, and does not change them.
std::vector<nghttp2_nv> PairsOf(const Metadata& metadata) {
  const auto bytes = [](const std::string& text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  std::vector<nghttp2_nv> pairs;
  pairs.reserve(metadata.size());
  for (const auto& [name, value] : metadata) {
    pairs.push_back({bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  return pairs;
}

bool EndsStream(const nghttp2_frame& frame) {
  return (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) &&
         (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

}  // namespace

struct GrpcClient::Callbacks {
  static GrpcClient& Of(void* client) { return *static_cast<GrpcClient*>(client); }

  static int OnBeginHeaders(nghttp2_session*, const nghttp2_frame* frame, void* data) {
    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
    GrpcClient& client = Of(data);
    const std::int32_t stream = client.arriving_ = frame->hd.stream_id;
    client.calls_.try_emplace(stream, client.proxy_, static_cast<Caller&>(client), stream);
    return 0;
  }

  static int OnHeader(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name,
                      std::size_t name_size, const std::uint8_t* value, std::size_t value_size,
                      std::uint8_t /*flags*/, void* data) {
    if (GrpcCall* call = Of(data).Find(frame->hd.stream_id);
        call != nullptr && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
      call->AddHeader(TextAt(name, name_size), TextAt(value, value_size));
    }
    return 0;
  }

  static int OnData(nghttp2_session* session, std::uint8_t /*flags*/, std::int32_t stream,
                    const std::uint8_t* bytes, std::size_t size, void* data) {
    nghttp2_session_consume_connection(session, size);
    if (GrpcCall* call = Of(data).Find(stream)) {
      call->AddData(TextAt(bytes, size));
      Of(data).Attend(stream);
    }
    return 0;
  }

  static int OnFrame(nghttp2_session*, const nghttp2_frame* frame, void* data) {
    GrpcClient& client = Of(data);
    const std::int32_t stream = frame->hd.stream_id;
    GrpcCall* call = client.Find(stream);
    if (call == nullptr || (frame->hd.type != NGHTTP2_HEADERS && !EndsStream(*frame))) return 0;
    if (stream == client.arriving_) client.arriving_ = 0;
    if (EndsStream(*frame)) call->EndData();
    client.StopTimeout();
    client.Attend(stream);
    return 0;
  }

  // A reply that ends before its request tells the client to send no more.
  static int OnFrameSent(nghttp2_session* session, const nghttp2_frame* frame, void* /*data*/) {
    const std::int32_t stream = frame->hd.stream_id;
    if (EndsStream(*frame) && nghttp2_session_get_stream_remote_close(session, stream) == 0) {
      nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, stream, NGHTTP2_NO_ERROR);
    }
    return 0;
  }

  static int OnClose(nghttp2_session*, std::int32_t stream, std::uint32_t /*error*/, void* data) {
    GrpcClient& client = Of(data);
    if (GrpcCall* call = client.Find(stream)) call->OnClosed();
    client.calls_.erase(stream);
    if (stream == client.arriving_) client.arriving_ = 0;
    return 0;
  }

  static ssize_t ReadReply(nghttp2_session* session, std::int32_t stream, std::uint8_t* buffer,
                           std::size_t room, std::uint32_t* flags, nghttp2_data_source* source,
                           void* /*data*/) {
    auto& call = *static_cast<GrpcCall*>(source->ptr);
    const auto size = static_cast<ssize_t>(call.TakeData({reinterpret_cast<char*>(buffer), room}));
    if (!call.drained()) return size > 0 ? size : ssize_t{NGHTTP2_ERR_DEFERRED};
    *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    const Metadata trailers = call.Trailers();
    nghttp2_submit_trailer(session, stream, PairsOf(trailers).data(), trailers.size());
    return size;
  }

  static nghttp2_session* NewSession(GrpcClient& client) {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* options = nullptr;
    Require(nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0,
            "there is memory");
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, OnBeginHeaders);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, OnData);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, OnFrame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, OnFrameSent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, OnClose);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_no_closed_streams(options, 1);
    nghttp2_option_set_max_send_header_block_length(options, 4 * kMaxHeadBytes);
    nghttp2_session* session = nullptr;
    Require(nghttp2_session_server_new2(&session, callbacks, &client, options) == 0,
            "there is memory");
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    return session;
  }
};

GrpcClient::GrpcClient(Proxy& proxy, Fd socket, std::string address)
    : Connection(proxy.poller, std::move(socket), OnHangUp::kEndAtOnce),
      proxy_(proxy),
      address_(std::move(address)),
      session_(Callbacks::NewSession(*this), nghttp2_session_del) {
  const auto settings = std::to_array<nghttp2_settings_entry>({
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxGrpcStreams},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kGrpcWindowBytes},
  });
  nghttp2_submit_settings(session_.get(), NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, 0,
                                        kConnectionWindowBytes);
  OfferTls(proxy_.certificate.At(proxy_.loop.Now()), tls::Protocol::kHttp2);
  proxy_.awaiting_head.Start(*this);
}

bool GrpcClient::WantsInput() const {
  return nghttp2_session_get_outbound_queue_size(session_.get()) < kMaxQueuedFrames;
}

std::size_t GrpcClient::OnInput(std::string_view bytes) {
  heard_ = true;
  Schedule();
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  if (nghttp2_session_mem_recv(session_.get(), data, bytes.size()) < 0) OnEnd();
  return bytes.size();
}

void GrpcClient::OnEnd() {
  StopTimeout();
  CloseSocket();
  // The newest first, or each that leaves a replica would hand it to the next.
  for (auto& [stream, call] : calls_ | std::views::reverse) call.OnClosed();
  calls_.clear();
}

void GrpcClient::OnWritten() {
  if (!heard_) return;
  for (const std::int32_t stream : std::exchange(due_, {})) {
    if (GrpcCall* call = Find(stream)) Advance(stream, *call);
  }
  // Calls that are on their way are still taken, and the client closes once its last has ended.
  if (proxy_.draining && !std::exchange(told_to_leave_, true)) {
    nghttp2_submit_shutdown_notice(session_.get());
  }
  SendFrames();
  if (closed()) return;
  AwaitClient();
  nghttp2_session* session = session_.get();
  if (nghttp2_session_want_read(session) == 0 && nghttp2_session_want_write(session) == 0 &&
      unwritten() == 0) {
    EndOutput();
    OnEnd();
  }
}

void GrpcClient::AwaitClient() {
  const bool busy = calls_.size() > (arriving_ != 0 ? 1U : 0U);
  if (!busy) {
    if (!IsIn(proxy_.idle)) proxy_.idle.Start(*this);
  } else if (unwritten() > 0) {
    proxy_.stalled.Start(*this);
  } else {
    StopTimeout();
  }
}

// The farewell names the last call that was taken, so a client sends a later one again.
void GrpcClient::OnTimeout() {
  nghttp2_session_terminate_session(session_.get(), NGHTTP2_NO_ERROR);
  if (heard_) SendFrames();
  if (!closed()) EndOutput();
  OnEnd();
}

void GrpcClient::Attend(std::int32_t stream) {
  due_.insert(stream);
  Schedule();
}

GrpcCall* GrpcClient::Find(std::int32_t stream) {
  const auto found = calls_.find(stream);
  return found == calls_.end() ? nullptr : &found->second;
}

void GrpcClient::Advance(std::int32_t stream, GrpcCall& call) {
  nghttp2_session* session = session_.get();
  if (call.abandoned()) {
    nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, stream, NGHTTP2_CANCEL);
    return;
  }
  call.Advance();
  nghttp2_session_consume_stream(session, stream, call.TakeCredit());
  if (const auto headers = call.TakeHeaders()) {
    const nghttp2_data_provider body{.source = {.ptr = &call},
                                     .read_callback = Callbacks::ReadReply};
    nghttp2_submit_response(session, stream, PairsOf(*headers).data(), headers->size(),
                            call.drained() ? nullptr : &body);
  } else {
    nghttp2_session_resume_data(session, stream);  // It fails harmlessly unless it was waiting.
  }
}

void GrpcClient::SendFrames() {
  while (!backlogged()) {
    const std::uint8_t* bytes = nullptr;
    const ssize_t size = nghttp2_session_mem_send(session_.get(), &bytes);
    if (size < 0) OnEnd();
    if (size <= 0) return;
    Output() += TextAt(bytes, size);
  }
}

}  // namespace muster::gateway
