#include "gateway/client.h"

#include <sys/socket.h>

#include "gateway/tcp.h"

namespace muster::gateway {

Client::Client(Proxy& proxy, Fd socket, std::string address, CallGate* gate)
    : Connection(proxy.poller, std::move(socket), OnHangUp::kEndAtOnce),
      proxy_(proxy),
      address_(std::move(address)),
      gate_(gate) {
  if (gate_ == nullptr) OfferTls(proxy_.certificate.At(proxy_.loop.Now()), tls::Protocol::kHttp1);
  Await(proxy_.awaiting_head);
}

// After a whole request, one more read finds either the client's leaving or its next request.
bool Client::WantsInput() const {
  if (!exchange_ || (exchange_->ended() && !exchange_->keep_alive())) return true;
  return request_.done() ? !has_unused_input() : exchange_->WantsBody();
}

std::size_t Client::OnInput(std::string_view bytes) {
  Schedule();
  if (exchange_) {
    const bool closing = exchange_->ended() && !exchange_->keep_alive();
    return closing ? bytes.size() : exchange_->ReadBody(bytes);
  }
  const std::size_t used = request_.ReadHead(bytes);
  if (!request_.head_done() && !request_.fault()) {
    Await(proxy_.awaiting_head);
    return used;
  }
  StopTimeout();
  return used +
         exchange_.emplace(proxy_, *this, address_, request_, gate_).Begin(bytes.substr(used));
}

void Client::OnEnd() {
  StopTimeout();
  CloseSocket();
  if (exchange_) exchange_->OnClientLeft();
}

void Client::OnWritten() {
  if (!exchange_ || shut_down_) return;
  exchange_->OnRoomForReply();
  // A WebSocket may be silent for any time, and its first frames may have come with the head.
  const bool tunnel = exchange_->is_tunnel();
  if (tunnel) OfferUnused();
  const bool awaits_body =
      !exchange_->ended() && !request_.done() && !tunnel && exchange_->WantsBody();
  if (unwritten() > 0 || awaits_body) return proxy_.stalled.Start(*this);
  if (!exchange_->ended()) return StopTimeout();
  if (!exchange_->keep_alive()) return Finish();
  if (request_.done()) return AwaitNextRequest();
  Await(proxy_.lingering);
}

void Client::OnTimeout() {
  const bool in_head = !exchange_ && (has_unused_input() || !request_.head().method.empty());
  if (in_head) exchange_.emplace(proxy_, *this, address_, request_, gate_);
  if (!exchange_) EndOutput();
  if (!exchange_ || exchange_->ended() || unwritten() > 0) return OnEnd();
  exchange_->Refuse({.status = 408, .reason = "The rest of the request did not arrive in time."});
}

void Client::AwaitNextRequest() {
  exchange_.reset();
  request_.Reset();
  Await(proxy_.idle);
  OfferUnused();
}

// Closing with input unread would send a reset, which can overtake the reply.
void Client::Finish() {
  if (exchange_->needs_reset()) {
    ResetOnClose(fd());
    return OnEnd();
  }
  EndOutput();
  if (request_.done() && !request_.head().keep_alive && !has_unused_input()) return OnEnd();
  ::shutdown(fd(), SHUT_WR);
  shut_down_ = true;
  Await(proxy_.lingering);
}

void Client::Await(TimeoutList& list) {
  if (!IsIn(list)) list.Start(*this);
}

}  // namespace muster::gateway
