// The engine's connections to the runners in its Pods.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "engine/kubernetes/state.h"
#include "net/link.h"

namespace muster::engine::pods {

class RunnerLinks {
 public:
  struct Handlers {
    std::function<void(const Part&, bool reachable)> on_reach;
    std::function<void(const Part&, protocol::Report, bool reconnected)> on_report;
    std::function<bool(const Part&)> grant_rank_lease;
  };

  RunnerLinks(net::Loop& loop, std::string key, Handlers handlers);

  void Open(const Dial& dial);
  void Close(const std::string& pod);

  // Dropped unless that member's runner is connected.
  void Send(Epoch epoch, int member, const protocol::Orders& orders);

 private:
  struct Runner {
    Part part;
    bool reconnected = false;
    std::optional<net::Link> link;
  };

  void Receive(Runner& runner, std::string_view line);

  net::Loop& loop_;
  std::string key_;
  Handlers handlers_;
  std::map<std::string, Runner> runners_;  // By Pod.
  std::map<std::pair<Epoch, int>, Runner*> seats_;
};

}  // namespace muster::engine::pods
