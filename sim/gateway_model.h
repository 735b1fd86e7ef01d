// A gateway, as protocol/gateway.h describes it. Of its traffic it keeps only a count, and the
// requests that are still running when a gang leaves its table.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "core/step.h"
#include "protocol/fence.h"
#include "sim/connection.h"

namespace muster::sim {

class Referee;

class GatewayModel {
 public:
  using Queue = std::pair<std::string, std::string>;  // An application and a deployment.
  using Table = std::map<std::pair<Queue, int>, protocol::SlotRoute>;
  enum class Answer { kServed, kQueued, kRefused };

  GatewayModel(Universe& universe, Referee& referee, core::GatewayName name)
      : universe_(universe), referee_(referee), name_(std::move(name)) {}

  // What a controller calls.
  void Join(Term term, std::function<void(core::Input)> listener);
  void Leave(Term term) { clients_.erase(term); }
  void Send(Term term, const protocol::RouteUpdate& update);

  void SetLoad(const Queue& queue, int requests);

  // A call that is queued counts as load for a second, within which its caller asks again.
  Answer Call(const Queue& queue);

  // It comes back with the table that it last saved, or after a reboot with none.
  void Crash(Duration downtime, bool reboot);

  [[nodiscard]] const core::GatewayName& name() const { return name_; }
  [[nodiscard]] const Table& table() const { return current_.table; }

  [[nodiscard]] const std::vector<protocol::AppRoute>& apps() const { return current_.apps; }

  // Whether a request could be sent to the gang, now or after a restart.
  [[nodiscard]] bool MayRouteTo(Epoch epoch) const;
  [[nodiscard]] bool HasRequestsOn(Epoch epoch) const { return draining_.contains(epoch); }

 private:
  struct Routes {
    Table table;
    std::vector<protocol::AppRoute> apps;
    protocol::Fence fence{0};
    std::int64_t sequence = 0;
  };

  struct Client {
    std::function<void(core::Input)> listener;
    std::optional<Connection> connection;
    bool sent_update = false;
    std::set<Queue> watched;  // Those whose load it has been told.
  };

  void Redial(Term term);
  void Apply(const protocol::RouteUpdate& update);
  void Linger(Epoch epoch);
  void Confirm();
  void Tell(Term term, const core::Input& input);
  void WatchLoads(Term term);
  void ReportLoad(const Queue& queue, Duration span);
  void ReportLoadsWhileAny();
  [[nodiscard]] bool Serves(const Queue& queue) const;
  void UnlessCrashed(Duration delay, std::function<void()> action);

  Universe& universe_;
  Referee& referee_;
  core::GatewayName name_;
  std::map<Term, Client> clients_;
  Routes current_;
  Routes saved_;
  std::multiset<Epoch> draining_;
  std::map<Queue, int> loads_;  // Has an entry until no load has been reported.
  Time up_at_;
  int crashes_ = 0;
};

}  // namespace muster::sim
