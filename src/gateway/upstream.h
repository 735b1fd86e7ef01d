// Connections to replicas, and the pool that keeps them between requests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gateway/balancer.h"
#include "gateway/connection.h"
#include "gateway/parser.h"
#include "gateway/patience.h"
#include "gateway/timeouts.h"
#include "net/sockets.h"

namespace muster::gateway {

class UpstreamPool;

class Upstream final : public Connection, public Timeout {
 public:
  // Whoever has it from the pool. Its calls mirror Connection's.
  class User {
   public:
    [[nodiscard]] virtual bool WantsReply() const = 0;
    virtual std::size_t OnReplyBytes(std::string_view bytes) = 0;
    virtual bool PassReply() { return false; }
    virtual void OnRequestWritten() = 0;
    virtual void OnUpstreamEnd() = 0;

   protected:
    ~User() = default;
  };

  Upstream(Poller& poller, Fd socket, UpstreamPool& pool, const Replica& replica)
      : Connection(poller, std::move(socket), OnHangUp::kReadToTheEnd),
        pool_(pool),
        replica_(&replica) {}

  // Tells the replica that its request, if it has one, is cancelled.
  void Close();

  [[nodiscard]] ReplyParser& parser() { return parser_; }

  // Whether it ended by an orderly close, and not by an error.
  [[nodiscard]] bool ended_cleanly() const;

  // These are for after it has ended with no reply.
  [[nodiscard]] bool RequestNeverArrived() const;
  [[nodiscard]] bool was_reset() const;
  // Whether a server that read any of what was sent would have read all of it.
  [[nodiscard]] bool RequestFitOneRead() const;

 private:
  friend class UpstreamPool;

  [[nodiscard]] bool WantsInput() const override;
  std::size_t OnInput(std::string_view bytes) override;
  bool PassInput() override { return user_ != nullptr && user_->PassReply(); }
  void OnEnd() override;
  void OnWritten() override;
  void OnTimeout() override;

  UpstreamPool& pool_;
  const Replica* replica_;
  User* user_ = nullptr;  // Null while it is idle.
  ReplyParser parser_;
  std::uint64_t request_start_ = 0;  // In bytes written.
  std::uint64_t first_write_end_ = 0;
  bool is_probe_ = false;
  bool silent_ = false;
};

class UpstreamPool {
 public:
  // It dials only while the poller has fewer than `most_sockets`.
  UpstreamPool(net::Loop& loop, Poller& poller, std::size_t most_sockets);

  // An idle connection, or else a new one. Null if there is no descriptor for it, or while the
  // replica's machine is silent. A request that is not `repeatable` gets none that its server may
  // be about to close.
  Upstream* Take(const Replica& replica, Upstream::User& user, bool repeatable);

  // A new connection to send nothing on, which ends after kProbeTimeout at the latest. Or null.
  Upstream* Probe(const Replica& replica, Upstream::User& user);

  // Requires: its request and its reply have both ended, and left it open.
  void GiveBack(Upstream& upstream);

  // Closes the idle connections of a replica that has left the table.
  void Forget(const Replica& replica);

  // Frees a descriptor, if a connection has been idle for longer than `age`.
  bool CloseOneIdle(Duration age) { return idle_.ExpireOneOlderThan(age); }

 private:
  friend class Upstream;

  // Dials a replica that went silent until its machine answers, so that no request has to.
  class Scout final : public Timeout {
   public:
    Scout(TimeoutList& list, net::Address address);

    [[nodiscard]] bool searching() const { return static_cast<bool>(socket_); }

   private:
    void OnTimeout() override;
    void Dial();

    TimeoutList& list_;
    net::Address address_;
    Fd socket_;
  };

  struct Idle {
    std::vector<Upstream*> connections;  // The most recently used is last.
    Patience patience;
    std::optional<Scout> scout;
  };

  Upstream* Reuse(const Replica& replica, Idle& idle, bool repeatable);
  Upstream* Dial(const Replica& replica);
  void OnSilence(const Replica& replica);
  void CloseIdle(Upstream& upstream, bool closed_by_peer);

  net::Loop& loop_;
  Poller& poller_;
  std::size_t most_sockets_;
  TimeoutList in_use_;
  TimeoutList scouting_;
  TimeoutList probing_;
  TimeoutList idle_;
  std::unordered_map<const Replica*, Idle> by_replica_;  // Only replicas in the table.
};

}  // namespace muster::gateway
