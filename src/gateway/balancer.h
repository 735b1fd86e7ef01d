// Chooses among the replicas that one cluster has for one deployment.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <boost/intrusive/set.hpp>

#include "base/ids.h"
#include "base/time.h"
#include "gateway/affinity.h"
#include "protocol/gateway.h"
#include "protocol/meters.h"

namespace muster::gateway {

// Lives while it is in the table or has requests. Only its balancer changes it.
struct Replica {
  [[nodiscard]] bool routed() const { return listings > 0; }

  ClusterId cluster;
  Epoch epoch = 0;
  protocol::Endpoint endpoint;
  int rank = 0;
  HeldModels models;
  int listings = 0;  // The slots that name it.
  Time retired_at;   // When it left the table, if it has.
  int in_flight = 0;
  Duration avoidance{};  // How long it was last avoided. Zero once it has served again.
  std::optional<Time> avoided_until;
  // Its last request may learn its status after the replica has gone.
  std::shared_ptr<protocol::ReplicaMeter> meter = std::make_shared<protocol::ReplicaMeter>();
  boost::intrusive::set_member_hook<> hook;  // Linked while it can take a request.
};

// How a request left its replica.
enum class Outcome {
  kServed,
  kAbandoned,  // Says nothing about the replica.
  kFailed,     // Refused, undelivered or lost.
};

class Balancer {
 public:
  // Called as a replica leaves the table.
  using OnRetired = std::function<void(const Replica&)>;

  explicit Balancer(ClusterId cluster) : cluster_(std::move(cluster)) {}
  Balancer(const Balancer&) = delete;

  // A replica that is named again keeps its count of requests.
  void SetSlot(const protocol::SlotRoute& slot, Time now, const OnRetired& on_retired);

  // Books a request on the least loaded replica with room; among equals, on the one that has been
  // at that load the longest. Null if none has room.
  // With an affinity, on one that holds the model, or else has the fewest; and of those, on the
  // session's own, unless that is much busier than the rest.
  Replica* Acquire(const Affinity& affinity);

  // Whether replicas hold the model, and none of those has room.
  [[nodiscard]] bool HoldersAreBusy(Fingerprint model) const;

  // Ends a booking, and may destroy `replica`. One that failed is avoided for a while from `now`.
  void Release(Replica& replica, const Affinity& affinity, Outcome outcome, Time now);

  // When an avoided replica next comes back, which takes a call of EndAvoidance.
  [[nodiscard]] std::optional<Time> NextReturn() const;
  void EndAvoidance(Time now);

  // Adds the epochs of replicas that are out of the table and still have requests.
  void ListDraining(std::set<Epoch>& epochs) const;

  // Appends the counts of the replicas that have not been idle, and starts them again from zero.
  void TakeMeters(std::vector<protocol::ReplicaMeter>& meters);

  [[nodiscard]] bool has_routed_replica() const { return !slots_.empty(); }
  [[nodiscard]] bool has_room() const { return !with_room_.empty(); }
  [[nodiscard]] bool empty() const { return replicas_.empty(); }

 private:
  using Key = std::tuple<Epoch, ReplicaId, std::string, int>;

  struct LessLoaded {
    bool operator()(const Replica& a, const Replica& b) const { return a.in_flight < b.in_flight; }
  };

  static Key KeyOf(Epoch epoch, const protocol::Endpoint& endpoint);
  // Requires: a replica has room.
  Replica& Preferred(const Affinity& affinity);
  void Avoid(Replica& replica, Time now);
  void StopAvoiding(Replica& replica);
  // Takes a replica out of the choice so that it can be changed, and then files it again.
  void Withdraw(Replica& replica);
  void File(Replica& replica);

  ClusterId cluster_;
  std::map<Key, Replica> replicas_;
  std::map<int, std::vector<Replica*>> slots_;
  std::multimap<Time, Replica*> avoided_;
  std::set<const Replica*> draining_;
  boost::intrusive::multiset<
      Replica,
      boost::intrusive::member_hook<Replica, boost::intrusive::set_member_hook<>, &Replica::hook>,
      boost::intrusive::compare<LessLoaded>>
      with_room_;
};

}  // namespace muster::gateway
