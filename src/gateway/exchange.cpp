#include "gateway/exchange.h"

#include <fmt/core.h>

#include "gateway/entrance.h"
#include "gateway/routing.h"
#include "gateway/trace.h"

namespace muster::gateway {
namespace {

constexpr int kClientLeft = 499;

bool HasBody(const Head& request, const Head& reply) {
  return request.method != std::string_view("HEAD") && reply.status != 204 && reply.status != 304;
}

}  // namespace

Exchange::Exchange(Proxy& proxy, Connection& client, std::string_view client_address,
                   RequestParser& request, CallGate* gate)
    : proxy_(proxy),
      client_(client),
      client_address_(client_address),
      request_(request),
      gate_(gate),
      output_start_(client.bytes_output()),
      id_(request.head().Find(Field::kRequestId)),
      keep_alive_(request.head().keep_alive && proxy.idle.limit() != Duration::zero()) {
  if (id_.empty()) id_ = proxy.NewRequestId();
}

std::size_t Exchange::Begin(std::string_view bytes) {
  std::optional<Target> target = SplitTarget(request_.head().target);
  if (target) path_ = target->path;
  if (request_.fault() || !target) {
    Refuse(request_.fault().value_or(Fault{.reason = "Malformed HTTP: the target is not a path."}));
    return bytes.size();
  }
  const auto route = FindRoute(*target);
  if (const auto* to = std::get_if<Destination>(&route)) return Forward(*target, *to, bytes);
  Answer(std::get<LocalReply>(route));
  return ReadBody(bytes);
}

std::variant<LocalReply, Destination> Exchange::FindRoute(Target& target) {
  if (gate_ != nullptr) return gate_->Route(request_.head(), target, proxy_.dispatcher);
  const std::optional<LocalReply> refusal = Enter(proxy_, client_.secure(), target);
  built_in_ = IsBuiltIn(target.path);
  if (refusal) return *refusal;
  return Route(request_.head(), target, proxy_.dispatcher, proxy_.draining);
}

std::size_t Exchange::Forward(const Target& target, const Destination& destination,
                              std::string_view bytes) {
  const Forwarding forwarding{.target = target,
                              .match = destination.match,
                              .client_address = client_address_,
                              .request_id = id_,
                              .secure = client_.secure(),
                              .own_headers = gate_ != nullptr ? gate_->proof() : ""};
  meter_ = destination.app->meter();
  delivery_.emplace(proxy_, static_cast<Recipient&>(*this), request_, forwarding);
  // What came with the head is checked before a replica sees any of it.
  const std::size_t used = ReadBody(bytes);
  if (ended_) return used;
  if (gate_ == nullptr) proxy_.requests.Start(*this);
  delivery_->Start(destination);
  if (!ended_ && ClientAwaitsContinue()) {
    client_.Output() += "HTTP/1.1 100 Continue\r\n\r\n";
    continued_ = true;
  }
  return used;
}

std::size_t Exchange::ReadBody(std::string_view bytes) {
  if (request_.done()) return 0;
  std::string dropped;
  const std::size_t used =
      ended_ ? request_.ReadBody(bytes, dropped, Coding::kPlain) : delivery_->ReadBody(bytes);
  if (const auto& fault = request_.fault()) Refuse(*fault);
  return used;
}

void Exchange::OnRoomForReply() {
  if (delivery_) delivery_->OnRoomForReply();
}

void Exchange::Refuse(const Fault& fault) {
  keep_alive_ = false;
  if (!ended_) Answer({.status = fault.status, .body = fault.reason});
}

void Exchange::OnClientLeft() {
  if (ended_) return;
  if (!is_tunnel()) {
    cut_ = status_ != 0;
    status_ = kClientLeft;
  }
  End();
}

void Exchange::OnReplyHead(const Head& reply) {
  const Head& request = request_.head();
  if (reply.status < 200 && reply.status != 101) {
    if (request.http11) RewriteReply(reply, {}, client_.Output());
    return;
  }
  status_ = reply.status;
  if (delivery_) delivery_->CountReply(status_);
  if (is_tunnel()) {
    keep_alive_ = false;
  } else if (HasBody(request, reply) && !reply.content_length) {
    if (request.http11) coding_ = Coding::kChunked;
    ends_by_close_ = !request.http11;
  }
  // A client that was never told to continue may or may not send its body.
  if (ends_by_close_ || ClientAwaitsContinue() || proxy_.draining) keep_alive_ = false;
  const Persistence if_kept = request.http11 ? Persistence::kDefault : Persistence::kKeepAlive;
  const Relaying relaying{.request_id = id_,
                          .date = proxy_.Date(),
                          .coding = coding_,
                          .persistence = keep_alive_ ? if_kept : Persistence::kClose};
  RewriteReply(reply, relaying, client_.Output());
}

std::string& Exchange::ReplyOutput() { return client_.Output(); }

void Exchange::OnTimeout() {
  const Duration limit = proxy_.requests.limit().value_or(Duration());
  Answer({.status = 408,
          .body = fmt::format("Request {} timed out after {}s.", id_, FormatSeconds(limit))});
}

void Exchange::Answer(const LocalReply& reply) {
  std::string& out = client_.Output();
  if (status_ != 0) {
    cut_ = true;
    keep_alive_ = false;
  } else {
    const Head head = HeadOf(reply);
    OnReplyHead(head);
    if (HasBody(request_.head(), head)) out += reply.body;
  }
  End();
}

void Exchange::End() {
  ended_ = true;
  StopTimeout();
  if (delivery_) delivery_->Cancel();
  if (built_in_) return;
  const auto took = std::chrono::steady_clock::now() - began_;
  proxy_.meters.CountReply(meter_, KindOfReply(request_.head(), status_, gate_ != nullptr), took);
  if (!proxy_.logs_access || gate_ != nullptr) return;
  proxy_.access_log.Add({
      .client = client_address_,
      .request_id = id_,
      .method = request_.head().method,
      .path = path_,
      .status = status_,
      .bytes = client_.bytes_output() - output_start_,
      .took = std::chrono::duration_cast<std::chrono::microseconds>(took),
      .app = delivery_ ? std::string_view(delivery_->app()) : "",
      .replica = delivery_ ? std::string_view(delivery_->replica_id()) : "",
      .cut = cut_,
      .trace_id = TraceIdOf(request_.head()),
  });
}

bool Exchange::ClientAwaitsContinue() const {
  const Head& request = request_.head();
  return !request_.done() && !continued_ && request.http11 && request.Count(Field::kExpect) > 0;
}

}  // namespace muster::gateway
