// Talks to the operator, and keeps a session going. A session that cannot store is dropped whole
// and a new one recovers, so a full disk or a lost API server takes the same well-trodden path as
// a crash.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "controller/session.h"
#include "controller/snapshot_desk.h"

namespace muster::controller {

class Controller {
 public:
  // Listens for the operator at `address`. Without an `event_file`, it sends the operator its
  // events.
  Controller(net::Loop& loop, Site& site, ClusterId cluster, net::LinkAddress address,
             std::optional<LineFile> event_file);

 private:
  using Peer = net::LinkServer::Peer;

  struct Question {
    Peer peer = 0;
    std::int64_t id = 0;
  };

  void StartSession();
  void Fail(std::string cause);
  void Announce(const protocol::Event& event);
  void Greet(Peer peer);
  void Receive(Peer peer, std::string_view text);
  void Ask(Question question);
  void SendSnapshot(Peer peer, std::int64_t id);
  void Report();
  void Answer();
  void Send(const protocol::FromController& message);

  net::Loop& loop_;
  Site& site_;
  ClusterId cluster_;
  std::optional<LineFile> event_file_;
  std::deque<protocol::Event> recent_events_;
  protocol::EventTally tally_{.since = loop_.Now()};
  net::LinkServer operators_;
  net::Timer restart_;
  net::Timer answer_;
  SnapshotDesk snapshots_;
  std::optional<Session> session_;
  std::optional<protocol::Target> target_;
  std::vector<Question> questions_;
  bool watched_ = true;  // The operator wants to hear of the next change.
  bool broken_ = true;
  std::string last_fault_;
};

}  // namespace muster::controller
