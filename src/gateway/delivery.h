// Takes one request to a replica and its reply back, trying again for as long as that is safe.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/death_check.h"
#include "gateway/dispatcher.h"
#include "gateway/proxy.h"
#include "gateway/rewrite.h"
#include "gateway/upstream.h"

namespace muster::gateway {

class Delivery final : private Ticket, private Upstream::User {
 public:
  // Gets exactly one of OnReplyEnd and OnFailure, unless it cancels first.
  class Recipient {
   public:
    // Any number of interim heads may precede the final one.
    virtual void OnReplyHead(const Head& reply) = 0;
    // Where the body goes, and in which coding.
    virtual std::string& ReplyOutput() = 0;
    [[nodiscard]] virtual Coding reply_coding() const = 0;
    [[nodiscard]] virtual bool WantsReply() const = 0;
    virtual void OnReplyEnd() = 0;
    virtual void OnFailure(const LocalReply& reply) = 0;
    // WantsBody may have become true.
    virtual void OnRoomForBody() = 0;

   protected:
    ~Recipient() = default;
  };

  // `request` must outlive it. `head` is from RewriteRequest.
  Delivery(Proxy& proxy, Recipient& recipient, RequestParser& request, std::string head)
      : proxy_(proxy), recipient_(recipient), request_(request), head_(std::move(head)) {}

  void Start(const protocol::AppRoute& route);

  // Takes bytes of the request's body, before or after Start, and returns how many it used. If the
  // parser finds a fault, cancel.
  std::size_t ReadBody(std::string_view bytes);
  [[nodiscard]] bool WantsBody() const;

  // WantsReply may have become true.
  void OnRoomForReply();

  // Leaves the queue or the replica. Does nothing once it has ended.
  void Cancel() { Leave(Outcome::kAbandoned); }

  // The replica that had it last, or empty.
  [[nodiscard]] const ReplicaId& replica_id() const { return replica_id_; }

 private:
  void OnAssigned(const Replica& replica) override;
  void OnRejected(std::string_view reason) override;
  [[nodiscard]] bool WantsReply() const override { return recipient_.WantsReply(); }
  std::size_t OnReplyBytes(std::string_view bytes) override;
  void OnRequestWritten() override;
  void OnUpstreamEnd() override;

  void OnReplyHead();
  void EndReply(bool more_came);
  void MakeRoomForBody();
  void ForgetRequest();
  void RequeueIfReplicaDied();
  void Requeue();
  void Fail(const LocalReply& reply);
  void Leave(Outcome outcome);
  void CloseUpstream();

  Proxy& proxy_;
  Recipient& recipient_;
  RequestParser& request_;
  std::string head_;
  std::string body_;         // As it goes on the wire, while the request is replayable.
  bool replayable_ = true;   // All of it so far is in `head_` and `body_`.
  bool repeatable_ = false;  // It may run twice.
  int resends_ = 0;
  ReplicaId replica_id_;

  // Of the present attempt.
  Upstream* upstream_ = nullptr;
  bool may_be_refused_ = false;
  bool heard_ = false;
  std::optional<DeathCheck> death_check_;
};

}  // namespace muster::gateway
