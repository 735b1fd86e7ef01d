// Decides which request goes to which cluster and replica, and when. Does no I/O and reads no
// clock.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/agenda.h"
#include "gateway/cluster.h"
#include "gateway/hooks.h"
#include "gateway/ticket.h"

namespace muster::gateway {

inline constexpr std::string_view kNoActiveCluster =
    "The service has no active cluster: it is suspended, or has not started yet.";

// Every cluster that the split names, once.
[[nodiscard]] std::vector<ClusterId> NamedIn(const protocol::Split& split);

class Dispatcher {
 public:
  explicit Dispatcher(Hooks hooks) : hooks_(std::move(hooks)), agenda_(hooks_.wake_at) {}
  Dispatcher(const Dispatcher&) = delete;

  // Whether the update is from a deposed controller, or was overtaken. Apply would pass over it.
  [[nodiscard]] bool IsStale(const protocol::RouteUpdate& update) const;
  void Apply(const protocol::RouteUpdate& update, Time now);

  // If the shares change, every request that has no replica is dealt out again.
  void SetSplit(const protocol::Split& split, Time now);

  // Forgets the routes of each cluster that the split does not name, unless it is `spared`.
  void ForgetUnnamed(const std::function<bool(const ClusterId&)>& spared, Time now);

  // The longest prefix of either cluster wins. Where they tie, each call is one turn of the split.
  [[nodiscard]] std::optional<Destination> Choose(std::string_view path);

  // The same for a gRPC call, which names its application.
  [[nodiscard]] std::optional<Destination> ChooseForGrpc(std::string_view app);

  // Where a handle call goes: to the cluster that its path names, whatever the split is, or to the
  // active one if it names none.
  [[nodiscard]] std::optional<Destination> FindCallee(std::string_view path);

  // Assigns, queues or rejects a request whose destination was just chosen.
  void Submit(Ticket& ticket, const Destination& destination, Time now);

  // Takes a ticket from the replica that failed it, back to its place in a queue.
  void Retry(Ticket& ticket, Time now);

  // Takes a ticket from the queue or from its replica. Does nothing if it is in neither.
  static void Finish(Ticket& ticket, Outcome outcome, Time now);

  // Learns from the head of a reply which models its replica holds. Requires: it is assigned.
  static void NoteReply(Ticket& ticket, const Head& reply);

  // Counts the status that a request was answered with, whether or not it is finished. That of a
  // handle call counts only for its replica, since its caller's counts for the cluster.
  void CountReply(const Ticket& ticket, int status);

  // As Application::ReadMeters, for all of them.
  void ReadMeters(protocol::MeterReport& report);

  void Wake(Time now);

  [[nodiscard]] const protocol::Split& split() const { return split_; }
  // Null only if the split does not name it.
  [[nodiscard]] const Cluster* Find(const ClusterId& cluster) const;
  // Null until the active cluster has sent one.
  [[nodiscard]] const RouteTable* active_table() const;
  // Null also while the pending cluster has no share.
  [[nodiscard]] const RouteTable* pending_table() const;
  // Since the service last had no active cluster.
  [[nodiscard]] bool ever_had_a_route() const { return ever_had_a_route_; }
  // When a request or a call was last submitted.
  [[nodiscard]] Time last_arrival() const { return last_arrival_; }

 private:
  Cluster& ClusterNamed(const ClusterId& id);
  [[nodiscard]] std::optional<Destination> Deal(const std::optional<Destination>& active,
                                                const std::optional<Destination>& pending) const;
  [[nodiscard]] std::optional<Destination> ChooseAgain(const Ticket& ticket);
  void NoteRoutes();
  void DealAgain(Time now);
  // Queues it by the present split. If that has no route for it, rejects it and returns null.
  Application* Reroute(Ticket& ticket, Time now);

  Hooks hooks_;
  Agenda agenda_;
  std::map<ClusterId, Cluster> clusters_;
  protocol::Split split_;
  Cluster* active_ = nullptr;
  Cluster* pending_ = nullptr;  // Only while it has a share.
  std::uint64_t deal_ = 0;      // Counts the changes of the shares.
  std::uint64_t arrivals_ = 0;
  Time last_arrival_{};
  bool ever_had_a_route_ = false;
};

}  // namespace muster::gateway
