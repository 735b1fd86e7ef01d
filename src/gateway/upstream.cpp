#include "gateway/upstream.h"

#include <cerrno>

#include "gateway/tcp.h"
#include "net/contact.h"

namespace muster::gateway {
namespace {

// Servers ask for at least this much in a read.
constexpr std::uint64_t kOneReadBytes = 4096;

}  // namespace

void Upstream::Close() {
  user_ = nullptr;
  StopTimeout();
  CloseSocket();
}

// Linux reports EPIPE for a reset that follows an orderly close.
bool Upstream::ended_cleanly() const { return !silent_ && (error() == 0 || error() == EPIPE); }

bool Upstream::RequestNeverArrived() const {
  const std::uint64_t written = bytes_written() - request_start_;
  // An orderly close acknowledges all that came before it.
  return written == 0 || (ended_cleanly() && UnacknowledgedBytes(fd()) >= written);
}

bool Upstream::was_reset() const { return error() == ECONNRESET; }

bool Upstream::RequestFitOneRead() const {
  return bytes_written() == first_write_end_ && bytes_written() - request_start_ <= kOneReadBytes;
}

bool Upstream::WantsInput() const { return user_ == nullptr || user_->WantsReply(); }

std::size_t Upstream::OnInput(std::string_view bytes) {
  if (user_ != nullptr) return user_->OnReplyBytes(bytes);
  OnEnd();  // Nothing was asked, so this is a farewell or a fault.
  return bytes.size();
}

void Upstream::OnEnd() {
  if (user_ == nullptr) return pool_.CloseIdle(*this, /*closed_by_peer=*/true);
  if (error() == ETIMEDOUT || error() == EHOSTUNREACH) pool_.OnSilence(*replica_);
  user_->OnUpstreamEnd();
}

void Upstream::OnWritten() {
  if (user_ == nullptr || bytes_written() == request_start_) return;
  if (first_write_end_ <= request_start_) first_write_end_ = bytes_written();
  user_->OnRequestWritten();
}

void Upstream::OnTimeout() {
  if (user_ == nullptr) return pool_.CloseIdle(*this, /*closed_by_peer=*/false);
  if (is_probe_) return user_->OnUpstreamEnd();
  const net::Contact contact = net::ContactOf(fd());
  silent_ = contact == net::Contact::kConnecting || contact == net::Contact::kSilent;
  if (!silent_) return pool_.in_use_.Start(*this);
  pool_.OnSilence(*replica_);
  user_->OnUpstreamEnd();
}

UpstreamPool::Scout::Scout(TimeoutList& list, net::Address address)
    : list_(list), address_(std::move(address)) {
  Dial();
}

void UpstreamPool::Scout::OnTimeout() {
  const bool answered = net::ContactOf(socket_.get()) == net::Contact::kInTouch;
  answered ? socket_.Reset() : Dial();
}

void UpstreamPool::Scout::Dial() {
  socket_ = DialTcp(address_);
  if (socket_) list_.Start(*this);
}

UpstreamPool::UpstreamPool(net::Loop& loop, Poller& poller, std::size_t most_sockets)
    : loop_(loop),
      poller_(poller),
      most_sockets_(most_sockets),
      in_use_(loop, kContactPeriod),
      scouting_(loop, kScoutPeriod),
      probing_(loop, kProbeTimeout),
      idle_(loop, kPoolTimeout) {}

Upstream* UpstreamPool::Take(const Replica& replica, Upstream::User& user, bool repeatable) {
  Idle& idle = by_replica_[&replica];
  if (idle.scout && idle.scout->searching()) return nullptr;
  Upstream* upstream = Reuse(replica, idle, repeatable);
  if (upstream == nullptr) upstream = Dial(replica);
  if (upstream == nullptr) return nullptr;
  upstream->user_ = &user;
  upstream->request_start_ = upstream->bytes_written();
  in_use_.Start(*upstream);
  return upstream;
}

Upstream* UpstreamPool::Probe(const Replica& replica, Upstream::User& user) {
  Upstream* upstream = Dial(replica);
  if (upstream == nullptr) return nullptr;
  upstream->user_ = &user;
  upstream->is_probe_ = true;
  probing_.Start(*upstream);
  return upstream;
}

void UpstreamPool::GiveBack(Upstream& upstream) {
  // A guard counts connections, not requests.
  if (!upstream.replica_->routed() || upstream.replica_->endpoint.guarded) return upstream.Close();
  upstream.user_ = nullptr;
  upstream.parser_.Reset();
  upstream.Resume();
  idle_.Start(upstream);
  by_replica_[upstream.replica_].connections.push_back(&upstream);
}

void UpstreamPool::Forget(const Replica& replica) {
  const auto entry = by_replica_.extract(&replica);
  if (entry.empty()) return;
  for (Upstream* upstream : entry.mapped().connections) upstream->Close();
}

Upstream* UpstreamPool::Reuse(const Replica& replica, Idle& idle, bool repeatable) {
  if (idle.connections.empty()) return nullptr;
  Upstream* upstream = idle.connections.back();
  idle.connections.pop_back();
  // A request that crosses the server's close looks like one that it died on. The Python host
  // never closes first.
  if (!repeatable && !replica.endpoint.admits &&
      loop_.Now() - upstream->timeout_started() >= idle.patience.At(loop_.Now())) {
    upstream->Close();
    return nullptr;
  }
  return upstream;
}

Upstream* UpstreamPool::Dial(const Replica& replica) {
  if (poller_.size() >= most_sockets_ && !CloseOneIdle(Duration::min())) return nullptr;
  const net::Address address{.host = replica.endpoint.host, .port = replica.endpoint.port};
  Fd socket = replica.endpoint.admits ? DialLocalHost(address) : Fd();
  if (!socket) socket = DialTcp(address);
  if (!socket) return nullptr;
  // A guard gets a connection for each request, and ports left in TIME_WAIT would run out.
  if (replica.endpoint.guarded) ResetOnClose(socket.get());
  return poller_.Add(std::make_unique<Upstream>(poller_, std::move(socket), *this, replica));
}

void UpstreamPool::OnSilence(const Replica& replica) {
  if (!replica.routed()) return;
  Forget(replica);
  by_replica_[&replica].scout.emplace(scouting_,
                                      net::Address{replica.endpoint.host, replica.endpoint.port});
}

void UpstreamPool::CloseIdle(Upstream& upstream, bool closed_by_peer) {
  Idle& idle = by_replica_.at(upstream.replica_);
  if (closed_by_peer) {
    idle.patience.OnServerClosed(loop_.Now() - upstream.timeout_started(), loop_.Now());
  }
  std::erase(idle.connections, &upstream);
  upstream.Close();
}

}  // namespace muster::gateway
