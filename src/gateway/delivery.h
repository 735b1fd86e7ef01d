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
    // Any number of interim heads may precede the final one. 101 is final: from then on, each
    // body is all that its sender writes.
    virtual void OnReplyHead(const Head& reply) = 0;
    // Where the body goes, and in which coding.
    virtual std::string& ReplyOutput() = 0;
    [[nodiscard]] virtual Coding reply_coding() const = 0;
    // Whose output that is, if a body with a length may go there unread.
    virtual Connection* ReplyConnection() { return nullptr; }
    [[nodiscard]] virtual bool WantsReply() const = 0;
    virtual void OnReplyEnd() = 0;
    virtual void OnFailure(const LocalReply& reply) = 0;
    // The failure of finding the queue full.
    virtual void OnShed(const LocalReply& reply) { OnFailure(reply); }
    // WantsBody may have become true.
    virtual void OnRoomForBody() = 0;

   protected:
    ~Recipient() = default;
  };

  // `request`, and the texts of `forwarding` but for its match, must outlive it.
  Delivery(Proxy& proxy, Recipient& recipient, RequestParser& request,
           const Forwarding& forwarding);

  // Requires: `destination` has the match that it was made with.
  void Start(const Destination& destination);

  // Takes bytes of the request's body, before or after Start, and returns how many it used. If the
  // parser finds a fault, cancel.
  std::size_t ReadBody(std::string_view bytes);
  // Lets some of a large body go from `client` to the replica unread, and returns whether any did.
  bool PassBody(Connection& client);
  [[nodiscard]] bool WantsBody() const;

  // WantsReply may have become true.
  void OnRoomForReply();

  // Leaves the queue or the replica. Does nothing once it has ended.
  void Cancel() { Leave(Outcome::kAbandoned); }

  // Counts the status that the client gets, for the cluster that had the request last.
  void CountReply(int status) { proxy_.dispatcher.CountReply(*this, status); }

  [[nodiscard]] const std::string& app() const { return app_; }
  // The replica that had it last, or empty.
  [[nodiscard]] const ReplicaId& replica_id() const { return replica_id_; }

 private:
  [[nodiscard]] std::string_view path() const override { return forwarding_.target.path; }
  void OnRerouted(const RouteMatch& match) override { Address(match); }
  void OnAssigned(const Replica& replica) override;
  void OnRejected(std::string_view reason) override;
  void OnShed(std::string_view reason, const spec::Backpressure& backpressure) override {
    recipient_.OnShed(ShedReply(reason, backpressure));
  }
  [[nodiscard]] bool WantsReply() const override { return recipient_.WantsReply(); }
  std::size_t OnReplyBytes(std::string_view bytes) override;
  bool PassReply() override;
  void OnRequestWritten() override;
  void OnUpstreamEnd() override;

  void Address(const RouteMatch& match);
  void OnReplyHead();
  void BeginTunnel();
  void RefuseReply(std::string_view reason);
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
  Forwarding forwarding_;
  std::string app_;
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
