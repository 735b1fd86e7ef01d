// A request, as the dispatcher knows it.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <boost/intrusive/list_hook.hpp>

#include "base/ids.h"
#include "gateway/balancer.h"
#include "gateway/prefix_map.h"

namespace muster::gateway {

class Application;

// Its owner must call Dispatcher::Finish before destroying it. The callbacks may come before the
// call that caused them returns. OnAssigned and OnRejected may call Retry and Finish.
class Ticket : public boost::intrusive::list_base_hook<> {
 public:
  [[nodiscard]] virtual std::string_view path() const = 0;

  // The split has changed, and this is its route now. The match is valid only during the call.
  virtual void OnRerouted(const RouteMatch& match) = 0;
  virtual void OnAssigned(const Replica& replica) = 0;
  // It will get no replica, and is finished. The reason is for the client.
  virtual void OnRejected(std::string_view reason) = 0;
  // The same, because its queue is full.
  virtual void OnShed(std::string_view reason, const spec::Backpressure& /*backpressure*/) {
    OnRejected(reason);
  }

  // Null unless it is assigned.
  [[nodiscard]] const Replica* replica() const { return replica_; }

 protected:
  ~Ticket() = default;

 private:
  friend class Application;
  friend class Dispatcher;

  std::uint64_t arrival_ = 0;
  std::uint64_t deal_ = 0;  // Numbers the split by which its cluster was chosen.
  ClusterId cluster_;       // Whose reply it counts as. Empty if no cluster would have it.
  Time submitted_at_;
  Affinity affinity_;
  bool is_call_ = false;
  bool is_grpc_ = false;
  Application* app_ = nullptr;  // While it is queued or assigned.
  Replica* replica_ = nullptr;
  // Of the attempt that is under way, or that ended it.
  std::shared_ptr<protocol::ReplicaMeter> replica_meter_;
  Time assigned_at_;
  bool answered_ = false;
};

}  // namespace muster::gateway
