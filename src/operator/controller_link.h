// The operator's connection to one cluster's controller, which lasts through its restarts.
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
  using OnStatus = std::function<void(protocol::StatusReply)>;

  // `on_change` is called when the status may have changed.
  ControllerLink(net::Loop& loop, std::string socket, net::Callback on_change);

  // Dials without delay, for a controller that has just been started.
  void Redial();

  void SetTarget(protocol::Target target);
  void NodesChanged();

  // The status reflects all earlier calls. `on_status` is called once, and never from inside this.
  void RequestStatus(Duration patience, OnStatus on_status);

  // Hangs up for good. The requests that wait end as if they had timed out.
  void Close();

  // Whether a request has timed out, and this controller has not been heard since.
  [[nodiscard]] bool silent() const { return silent_; }

 private:
  struct Waiter {
    explicit Waiter(net::Loop& loop) : deadline(loop) {}

    net::Timer deadline;
    OnStatus on_status;
  };

  void OnConnect();
  void OnMessage(std::string_view text);
  void Answer(protocol::StatusReply reply);
  void Send(const protocol::ToController& message);

  net::Loop& loop_;
  std::string socket_;
  net::Callback on_change_;
  std::optional<net::Link> link_;
  std::optional<protocol::Target> target_;
  bool silent_ = false;
  std::int64_t next_id_ = 1;
  std::map<std::int64_t, Waiter> waiters_;
};

}  // namespace muster::service
