// The judging of what is done: bookings, orders, signals and routes.
#include <algorithm>
#include <set>
#include <utility>

#include "sim/referee.h"
#include "sim/world.h"

namespace muster::sim {

void Referee::OnReserve(const protocol::ReservationRequest& request) {
  if (imports_.contains(request.epoch)) return;
  Expect(lives_.contains(request.epoch), "P2: {} is reserved before it is stored", request.epoch);
  lives_.at(request.epoch).replaces = request.replaces;
}

void Referee::OnBooked(Epoch epoch) {
  const auto& reservations = world_.engine.reservations();
  const spec::Launch* launch = lives_.contains(epoch) ? &lives_.at(epoch).record.launch : nullptr;
  const std::vector<scheduler::Share>& shares = reservations.at(epoch).shares;
  Expect(std::cmp_equal(shares.size(), launch != nullptr ? launch->GangSize() : 1),
         "P4: {} is booked in part", epoch);
  for (const scheduler::Share& added : shares) {
    std::int64_t cpus = 0;
    int of_its_group = 0;
    for (const auto& [other, reservation] : reservations) {
      for (const scheduler::Share& share : reservation.shares) {
        if (share.node != added.node) continue;
        cpus += scheduler::AmountOf(share.resources, "CPU");
        of_its_group += share.group == added.group ? 1 : 0;
      }
    }
    Expect(cpus <= world_.engine.nodes().at(added.node).cpus * spec::kResourceUnit,
           "node {} is booked beyond its CPUs", added.node);
    const int cap = launch != nullptr ? launch->max_replicas_per_node : 0;
    Expect(cap == 0 || of_its_group <= cap, "node {} exceeds max_replicas_per_node", added.node);
  }
}

void Referee::OnOrders(Epoch epoch, int member, const protocol::Orders& orders) {
  if (imports_.contains(epoch)) return;
  Expect(lives_.contains(epoch), "P3: runner {} gets orders but was never recorded", epoch);
  Life& life = lives_.at(epoch);
  const int rank = life.slot.ranks.first + member;
  Expect(orders.identity.app == life.slot.app && orders.identity.rank == rank,
         "P3: runner {} is told rank {}, but its record says {}", epoch, orders.identity.rank,
         rank);
  Expect(orders.launch == life.record.launch, "P4: a member of {} runs another version", epoch);
  const protocol::Standing& standing = orders.settings.standing;
  Expect(orders.stop_within || (orders.identity.rank < standing.world_size &&
                                standing.local_rank <= orders.identity.rank),
         "P3: runner {} is told ranks that contradict each other", epoch);
  Expect(std::exchange(life.highest_terms[member], orders.term) <= orders.term,
         "runner {} obeys a stale controller", epoch);
}

void Referee::OnLaunch(Epoch epoch, const protocol::Orders& orders) {
  if (imports_.contains(epoch)) return;
  CheckBarrier(epoch, orders);
  // The user may have turned it off while these orders were on their way.
  if (orders.settings.tuning.exclusive_ranks && lives_.at(epoch).record.tuning.exclusive_ranks) {
    CheckExclusion(epoch);
  }
}

void Referee::CheckBarrier(Epoch epoch, const protocol::Orders& orders) const {
  const auto& gang = orders.identity.gang;
  Expect(gang.has_value() == orders.launch.gang.has_value(), "{} is misled about its gang", epoch);
  if (!gang) return;
  const std::vector<EngineModel::Member>& members = world_.engine.reservations().at(epoch).members;
  Expect(std::ranges::all_of(members, &EngineModel::Member::ever_reached),
         "P4: a member of {} runs user code before all of its runners are there", epoch);
  const auto same_address = [](const protocol::Peer& peer, const EngineModel::Member& member) {
    return peer.host == member.seat.host && peer.port == member.seat.port;
  };
  Expect(std::ranges::equal(gang->peers, members, same_address) && gang->rendezvous_port == epoch,
         "P4: a member of {} is told the wrong peers", epoch);
}

void Referee::CheckExclusion(Epoch epoch) const {
  for (const auto& [other, reservation] : world_.engine.reservations()) {
    if (other == epoch || !reservation.AnyProcessRuns() || !lives_.contains(other)) continue;
    Expect(!lives_.at(other).SharesRanksWith(lives_.at(epoch)),
           "P3: {} and {} hold one exclusive rank at once", epoch, other);
  }
}

void Referee::OnSignal(Epoch epoch) {
  const auto found = lives_.find(epoch);
  if (found == lives_.end()) return;
  const Life& life = found->second;
  if (life.recordless) return world_.universe.Reach(Probe::kSurvivorDropped);
  Expect(life.role == Role::kStopping, "P2: {} is signalled, but its record has it live", epoch);
  const bool in_use = std::ranges::any_of(world_.gateways, [&](const GatewayModel& gateway) {
    return gateway.MayRouteTo(epoch) || gateway.HasRequestsOn(epoch);
  });
  if (!in_use || life.has_deadline) return;
  Expect(world_.universe.now() >= life.retired_at + life.record.tuning.graceful_shutdown_timeout,
         "P1: {} is signalled within its grace time, while it may have requests", epoch);
  world_.universe.Reach(Probe::kGraceRanOut);
}

// A member that can be reached gets its time to stop, whatever has become of the others.
void Referee::OnKill(Epoch epoch) {
  OnSignal(epoch);
  if (!lives_.contains(epoch)) return;
  const Life& life = lives_.at(epoch);
  Expect(life.recordless || life.cut_off || world_.universe.now() >= life.retired_at + 1s,
         "P4: the reservation of {} goes before its last member", epoch);
}

void Referee::OnFreed(Epoch epoch) {
  if (lives_.contains(epoch) && lives_.at(epoch).recordless)
    world_.universe.Reach(Probe::kLeakFreed);
  for (const GatewayModel& gateway : world_.gateways) {
    Expect(!gateway.MayRouteTo(epoch), "the address of {} is freed while {} may route to it", epoch,
           gateway.name());
  }
}

void Referee::OnRoutes(const GatewayModel& gateway) {
  std::set<std::pair<GatewayModel::Queue, int>> ranks;
  for (const auto& [slot, route] : gateway.table()) {
    const auto found = world_.engine.reservations().find(route.epoch);
    Expect(found != world_.engine.reservations().end(), "{} routes to {}, whose address is free",
           gateway.name(), route.epoch);
    for (const EngineModel::Member& member : found->second.members) {
      const RunnerModel& runner = *member.runner;
      Expect(runner.report().was_ready, "P4: {} is routed before all of it is ready", route.epoch);
      const protocol::Identity& identity = runner.orders()->identity;
      Expect(identity.app == route.app && ranks.emplace(slot.first, identity.rank).second,
             "P3: {} has two holders of {} rank {}", gateway.name(), identity.app, identity.rank);
      const bool routed =
          std::ranges::count(route.endpoints, member.seat.port, &protocol::Endpoint::port) != 0;
      const auto& gang = runner.orders()->launch.gang;
      const bool follower =
          gang && gang->route_to == spec::RouteTo::kLeader && identity.gang->rank > 0;
      Expect(routed != follower, "P4: the wrong members of {} take requests", route.epoch);
    }
  }
}

void Referee::OnUnrouted(Epoch epoch) {
  const Life& life = lives_.at(epoch);
  Expect(life.role == Role::kStopping || life.recordless || life.retunes > 0,
         "P2: {} leaves the routes while its record has it serving", epoch);
}

}  // namespace muster::sim
