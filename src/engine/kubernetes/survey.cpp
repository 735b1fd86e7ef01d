#include "engine/kubernetes/survey.h"

#include <map>
#include <utility>

namespace muster::engine::pods {
namespace {

constexpr std::int64_t kPlenty = 1'000'000'000 * spec::kResourceUnit;

// A resource that Kubernetes has no name for only marks a group, so no node runs out of it.
scheduler::Node WithGroupMarks(const protocol::NodeUse& use, const spec::PodConfig& config) {
  scheduler::Node node{use.node.name, use.node.resources, use.draining, use.node.labels};
  for (const spec::WorkerGroup& group : config.groups) {
    for (const auto& [resource, amount] : group.resources) {
      if (KubernetesNameOf(resource, config).empty()) node.resources[resource] = kPlenty;
    }
  }
  return node;
}

// Only the kubelet knows which devices a Pod has, and any will do here.
scheduler::Share TakeShare(const Part& part, scheduler::NodeRoom& room) {
  scheduler::Share share{.node = room.node().name,
                         .group = part.group,
                         .resources = part.resources,
                         .runner = part.seat};
  const auto choices = room.GpuChoices(scheduler::AmountOf(part.resources, scheduler::kGpu));
  if (!choices.empty()) share.gpus = choices.front();
  room.Add(share, 1);
  return share;
}

}  // namespace

scheduler::Floor FloorOf(const State& state, const std::vector<protocol::NodeUse>& nodes) {
  scheduler::Floor floor{.kubernetes = true};
  for (const spec::WorkerGroup& group : state.config.groups) {
    for (const auto& [key, value] : group.labels) floor.group_labels.insert(key);
  }
  std::map<NodeName, scheduler::NodeRoom> rooms;
  for (const protocol::NodeUse& use : nodes) {
    rooms.emplace(use.node.name, floor.nodes.emplace_back(WithGroupMarks(use, state.config)));
  }
  for (const auto& [epoch, reservation] : state.reservations) {
    if (reservation.places.empty() || reservation.parked) continue;
    scheduler::Booking booking{.epoch = epoch};
    for (const Place& place : reservation.places) {
      const auto room = rooms.find(place.node);
      if (room != rooms.end()) booking.shares.push_back(TakeShare(place.part, room->second));
    }
    floor.bookings.push_back(std::move(booking));
  }
  return floor;
}

}  // namespace muster::engine::pods
