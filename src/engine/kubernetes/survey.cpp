#include "engine/kubernetes/survey.h"

#include <map>
#include <utility>

namespace muster::engine::pods {
namespace {

constexpr std::int64_t kPlenty = 1'000'000'000 * spec::kResourceUnit;

// A node may offer its GPUs in shares, under a name of their own.
void CountSharedGpus(spec::Resources& resources, const spec::PodConfig& config) {
  const auto& shared = config.shared_gpu;
  if (!shared || shared->resource == KubernetesNameOf("GPU", config)) return;
  const std::int64_t shares =
      scheduler::AmountOf(resources, shared->resource) / spec::kResourceUnit;
  const std::int64_t gpus = shares / shared->shares_per_gpu;
  if (gpus > 0) resources["GPU"] += gpus * spec::kResourceUnit;
}

// A resource that Kubernetes has no name for only marks a group, so no node runs out of it.
scheduler::Node AsSchedulerSeesIt(const protocol::NodeUse& use, const spec::PodConfig& config) {
  scheduler::Node node{use.node.name, use.node.resources, use.draining, use.node.labels};
  CountSharedGpus(node.resources, config);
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
  scheduler::Floor floor{.kubernetes = true, .group_labels = {std::string(kGroupLabel)}};
  for (const spec::WorkerGroup& group : state.config.groups) {
    for (const auto& [key, value] : group.labels) floor.group_labels.insert(key);
  }
  std::map<NodeName, scheduler::NodeRoom> rooms;
  for (const protocol::NodeUse& use : nodes) {
    rooms.emplace(use.node.name, floor.nodes.emplace_back(AsSchedulerSeesIt(use, state.config)));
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
