// The operator's connection to one cluster's controller, which lasts through its restarts.
//
// At most one status question is on its way, and requests share it, so a slow controller is never
// given a backlog.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "net/link.h"
#include "protocol/controller.h"

namespace muster::service {

class ControllerLink {
 public:
  // Given no status and no error, the controller did not answer in time.
  using OnStatus = std::function<void(const protocol::StatusReply&)>;
  using OnSnapshot = std::function<void(protocol::SnapshotReply)>;

  struct Handlers {
    net::Callback on_change;  // The status may have changed.
    OnStatus on_reply;  // Sees every answer and timeout before the requests do, late ones too.
    std::function<void(const protocol::Event&)> on_event = [](const protocol::Event&) {};
  };

  ControllerLink(net::Loop& loop, Handlers handlers);

  // Begins without delay, as for a controller that has just been started. Until then, requests
  // time out.
  void Dial(net::LinkAddress address);

  void SetTarget(protocol::Target target);
  void NodesChanged();

  // The status reflects all earlier calls. `on_status` is called once, and never from inside this.
  void RequestStatus(Duration patience, OnStatus on_status);

  // Likewise. If the controller does not answer in time, the reply has that error.
  void RequestSnapshot(Duration patience, OnSnapshot on_snapshot);

  // Hangs up for good. The requests that wait end as if they had timed out.
  void Close();

  // Whether a request has timed out, and this controller has not been heard since.
  [[nodiscard]] bool silent() const { return silent_; }

 private:
  struct Waiter {
    explicit Waiter(net::Loop& loop) : deadline(loop) {}

    net::Timer deadline;
    OnStatus on_status;
    std::int64_t question = 0;  // The first whose answer is new enough.
  };

  struct SnapshotWaiter {
    explicit SnapshotWaiter(net::Loop& loop) : deadline(loop) {}

    net::Timer deadline;
    OnSnapshot on_snapshot;
  };

  struct Question {
    std::int64_t id = 0;
    bool overdue = false;
    bool outdated = false;  // Something else was sent after it.
  };

  void OnConnect();
  void OnMessage(std::string_view text);
  void AskIfDue();
  void Answer(const protocol::StatusReply& reply);
  void GiveUp(std::int64_t waiter);
  void Deliver(protocol::SnapshotReply reply);
  void Send(const protocol::ToController& message);

  net::Loop& loop_;
  Handlers handlers_;
  std::optional<net::Link> link_;
  std::optional<protocol::Target> target_;
  bool silent_ = false;
  std::optional<Question> open_;
  std::int64_t next_question_ = 1;
  std::int64_t next_waiter_ = 1;
  std::map<std::int64_t, Waiter> waiters_;
  std::map<std::int64_t, SnapshotWaiter> snapshot_waiters_;
};

}  // namespace muster::service
