#include "gateway/delivery.h"

#include <utility>

#include "base/log.h"
#include "gateway/buffer.h"
#include "gateway/limits.h"
#include "gateway/tcp.h"

namespace muster::gateway {
namespace {

LocalReply ReplicaDied() { return {.status = 500, .body = "Internal Server Error"}; }

template <bool kIsRequest>
bool PassUnread(Parser<kIsRequest>& message, Connection& from, Connection& to) {
  const std::size_t size = from.PassTo(to, message.body_left());
  message.PassOver(size);
  return size > 0;
}

}  // namespace

Delivery::Delivery(Proxy& proxy, Recipient& recipient, RequestParser& request,
                   const Forwarding& forwarding)
    : proxy_(proxy), recipient_(recipient), request_(request), forwarding_(forwarding) {
  Address(forwarding.match);
}

void Delivery::Start(const Destination& destination) {
  proxy_.dispatcher.Submit(*this, destination, proxy_.loop.Now());
}

void Delivery::Address(const RouteMatch& match) {
  const std::string_view method = request_.head().method;
  repeatable_ = match.route->idempotent || method == "GET" || method == "HEAD";
  app_ = match.route->app;
  forwarding_.match = match;
  head_ = RewriteRequest(request_.head(), forwarding_);
}

std::size_t Delivery::ReadBody(std::string_view bytes) {
  const Coding coding = request_.head().chunked ? Coding::kChunked : Coding::kPlain;
  std::string& out = replayable_ ? body_ : upstream_->Output();
  const std::size_t before = out.size();
  const std::size_t used = request_.ReadBody(bytes, out, coding);
  if (replayable_ && upstream_ != nullptr) upstream_->Output().append(body_, before);
  return used;
}

bool Delivery::PassBody(Connection& client) {
  return !replayable_ && PassUnread(request_, client, *upstream_);
}

bool Delivery::WantsBody() const {
  return replayable_ ? body_.size() <= kReplayBytes : !upstream_->backlogged();
}

void Delivery::OnRoomForReply() {
  if (upstream_ != nullptr) upstream_->Resume();
}

void Delivery::OnAssigned(const Replica& replica) {
  replica_id_ = replica.endpoint.replica;
  upstream_ = proxy_.pool.Take(replica, *this, repeatable_);
  if (upstream_ == nullptr) return Requeue();
  may_be_refused_ = replica.endpoint.admits || replica.endpoint.guarded;
  heard_ = false;
  const Head& request = request_.head();
  if (request.method == std::string_view("HEAD")) upstream_->parser().ExpectNoBody();

  // What outgrows the replay buffer must wait until the replica has admitted the request.
  // A guard says so unasked.
  const bool may_outgrow =
      !request_.done() && (request.chunked || request.content_length > kReplayBytes);
  const std::string_view end =
      replica.endpoint.admits && may_outgrow ? "Expect: 100-continue\r\n\r\n" : "\r\n";
  Append(upstream_->Output(), head_, end, body_);
}

void Delivery::OnRejected(std::string_view reason) {
  recipient_.OnFailure({.status = 503, .body = std::string(reason)});
}

std::size_t Delivery::OnReplyBytes(std::string_view bytes) {
  const Upstream* const source = upstream_;
  ReplyParser& reply = upstream_->parser();
  std::size_t used = 0;
  while (!reply.head_done()) {
    if (used < bytes.size()) heard_ = true;
    used += reply.ReadHead(bytes.substr(used));
    if (!reply.head_done()) break;
    OnReplyHead();
    if (upstream_ != source) return bytes.size();  // It was refused, or has failed.
  }
  if (reply.head_done()) {
    used += reply.ReadBody(bytes.substr(used), recipient_.ReplyOutput(), recipient_.reply_coding());
  }
  if (reply.fault()) {
    RefuseReply(reply.fault()->reason);
  } else if (reply.done()) {
    EndReply(/*more_came=*/used < bytes.size());
  }
  return used;
}

bool Delivery::PassReply() {
  Connection* client = recipient_.ReplyConnection();
  return client != nullptr && PassUnread(upstream_->parser(), *upstream_, *client);
}

void Delivery::OnReplyHead() {
  ReplyParser& parser = upstream_->parser();
  const Head& reply = parser.head();
  if (may_be_refused_ && reply.status == 503 && reply.Count(Field::kRefused) > 0) return Requeue();
  // A guard's leave says nothing of what the command has read.
  const bool from_guard = std::exchange(may_be_refused_, false) && replica()->endpoint.guarded;
  if (from_guard) heard_ = false;
  if (reply.status == 101) return BeginTunnel();
  if (reply.status == 100) {
    MakeRoomForBody();
  } else {
    ForgetRequest();
    Dispatcher::NoteReply(*this, reply);
    recipient_.OnReplyHead(reply);
  }
  if (reply.status >= 200) return;
  parser.Reset();
  if (request_.head().method == "HEAD") parser.ExpectNoBody();
}

void Delivery::BeginTunnel() {
  if (!request_.head().websocket) return RefuseReply("It switched protocols unasked.");
  request_.BeginTunnel();
  upstream_->parser().BeginTunnel();
  ForgetRequest();
  recipient_.OnReplyHead(upstream_->parser().head());
}

void Delivery::RefuseReply(std::string_view reason) {
  LogWarning("replica {} sent a bad reply. {}", replica_id_, reason);
  Fail({.status = 502, .body = "The replica's reply was not valid HTTP."});
}

void Delivery::EndReply(bool more_came) {
  const bool request_sent = request_.done() && upstream_->unwritten() == 0;
  const Head& reply = upstream_->parser().head();
  // After an error or a denied WebSocket, servers such as uvicorn close without having said so.
  const bool stays_open = reply.keep_alive && !request_.head().websocket &&
                          (reply.status < 500 || replica()->endpoint.admits);
  if (request_sent && !more_came && stays_open) {
    proxy_.pool.GiveBack(*std::exchange(upstream_, nullptr));
  }
  Leave(Outcome::kServed);
  recipient_.OnReplyEnd();
}

void Delivery::OnRequestWritten() {
  if (!request_.done()) MakeRoomForBody();
}

// A full replay buffer is given up only when the replica is there, and can no longer refuse.
void Delivery::MakeRoomForBody() {
  if (replayable_) {
    const bool full = !request_.done() && !WantsBody();
    if (!full || may_be_refused_ || PeerHasClosed(upstream_->fd())) return;
    ForgetRequest();
  }
  if (WantsBody()) recipient_.OnRoomForBody();
}

void Delivery::ForgetRequest() {
  replayable_ = false;
  std::string().swap(head_);
  std::string().swap(body_);
  if (!request_.done()) recipient_.OnRoomForBody();
}

void Delivery::OnUpstreamEnd() {
  ReplyParser& reply = upstream_->parser();
  if (reply.head_done() && upstream_->ended_cleanly()) {
    reply.ReadEnd(recipient_.ReplyOutput(), recipient_.reply_coding());
    if (reply.done()) return EndReply(/*more_came=*/false);
  }
  if (!replayable_) return Fail(ReplicaDied());
  if (!heard_ && upstream_->RequestNeverArrived()) return Requeue();
  const bool overdue =
      !replica()->routed() && proxy_.loop.Now() - replica()->retired_at >= kStoppedOnPurposeAfter;
  if (repeatable_ && !overdue) return ++resends_ <= kMaxResends ? Requeue() : Fail(ReplicaDied());
  const bool maybe_unread = !heard_ && upstream_->was_reset() && upstream_->RequestFitOneRead();
  if (maybe_unread) return RequeueIfReplicaDied();
  Fail(ReplicaDied());
}

// When a process dies, its kernel resets only the connections on which it left bytes unread. So it
// never saw a request that fits one read. A reset from a living server proves nothing.
void Delivery::RequeueIfReplicaDied() {
  CloseUpstream();
  death_check_.emplace(proxy_.pool, *replica(),
                       [this](bool dead) { return dead ? Requeue() : Fail(ReplicaDied()); });
  if (!death_check_->started()) Fail(ReplicaDied());
}

void Delivery::Requeue() {
  CloseUpstream();
  proxy_.dispatcher.Retry(*this, proxy_.loop.Now());
}

void Delivery::Fail(const LocalReply& reply) {
  Leave(Outcome::kFailed);
  recipient_.OnFailure(reply);
}

void Delivery::Leave(Outcome outcome) {
  CloseUpstream();
  Dispatcher::Finish(*this, outcome, proxy_.loop.Now());
}

void Delivery::CloseUpstream() {
  if (death_check_) death_check_->Close();
  death_check_.reset();
  if (upstream_ != nullptr) std::exchange(upstream_, nullptr)->Close();
}

}  // namespace muster::gateway
