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

  // The status reflects all earlier calls. Waits up to five seconds for a controller.
  void RequestStatus(OnStatus on_status);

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
  protocol::Target target_;
  std::int64_t next_id_ = 1;
  std::map<std::int64_t, Waiter> waiters_;
};

}  // namespace muster::service
