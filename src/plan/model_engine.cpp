#include "plan/model_engine.h"

#include <algorithm>
#include <utility>

namespace muster::plan {
namespace {

protocol::ReservationHeld Granted(const scheduler::Booking& booking) {
  protocol::ReservationHeld held{.epoch = booking.epoch};
  for (const scheduler::Share& share : booking.shares) {
    if (share.runner) held.seats.push_back({share.node});
    held.nodes.push_back(share.node);
  }
  return held;
}

// Imports, and the work of tasks, are in no group.
bool IsOfAGang(const scheduler::Booking& booking) { return !booking.shares.front().group.empty(); }

bool DependsOnWhatIsBooked(const scheduler::Decisions& decisions) {
  const auto crowded_out = [](const protocol::ReservationWaiting& waiting) {
    return waiting.relief != protocol::Relief::kNewNodes;
  };
  return std::ranges::any_of(decisions.granted, IsOfAGang) ||
         std::ranges::any_of(decisions.waiting, crowded_out);
}

}  // namespace

ModelEngine::ModelEngine(std::vector<scheduler::Node> nodes) : nodes_(std::move(nodes)) {
  for (const scheduler::Node& node : nodes_) {
    if (node.draining) draining_.insert(node.name);
  }
}

void ModelEngine::Open(const ClusterId& cluster, const scheduler::Floor& floor) {
  Books& books = books_[cluster];
  group_labels_.insert(floor.group_labels.begin(), floor.group_labels.end());
  for (const scheduler::Booking& booking : floor.bookings) {
    books.bookings[booking.epoch] = booking.shares;
  }
  for (const protocol::ReservationRequest& request : floor.waiting) {
    books.of_tasks.insert(request.epoch);
    Reserve(cluster, request);
  }
}

void ModelEngine::Close(const ClusterId& cluster) {
  const auto closed = books_.extract(cluster);
  if (!closed) return;
  for (const auto& [epoch, shares] : closed.mapped().bookings) Note(closed.mapped(), shares, -1);
}

void ModelEngine::Reserve(const ClusterId& cluster, protocol::ReservationRequest request) {
  Books& books = books_.at(cluster);
  if (books.bookings.contains(request.epoch)) return;
  const auto of_groups = [&](const auto& term) { return group_labels_.contains(term.key); };
  for (spec::Selector& tier : request.tiers) std::erase_if(tier, of_groups);
  for (protocol::Bundle& bundle : request.bundles) std::erase_if(bundle.selector, of_groups);
  books.scheduler.Reserve(request);
  books.waiting[request.epoch] = request;
  books.asked = true;
}

void ModelEngine::Release(const ClusterId& cluster, Epoch epoch) {
  Books& books = books_.at(cluster);
  if (books.waiting.erase(epoch) != 0) books.scheduler.Release(epoch);
  books.released.push_back(epoch);
  books.asked = true;
}

std::vector<protocol::EngineEvent> ModelEngine::Settle(const ClusterId& cluster) {
  Books& books = books_.at(cluster);
  // Loading costs as much as there are bookings, so it is put off while nothing waits.
  const bool reload = books.stale && !books.waiting.empty();
  if (!std::exchange(books.asked, false) && !reload) return {};
  if (reload) Load(books);

  const std::vector<Epoch> released = std::exchange(books.released, {});
  for (const Epoch epoch : released) {
    if (const auto booking = books.bookings.extract(epoch)) Note(books, booking.mapped(), -1);
    books.scheduler.Release(epoch);
  }
  scheduler::Decisions decisions = books.scheduler.Decide();
  // Two imports end in either order.
  races_ = races_ || ((touched_ || imports_ > 1) && DependsOnWhatIsBooked(decisions));
  ran_short_ = ran_short_ || !decisions.waiting.empty();

  std::vector<protocol::EngineEvent> news;
  for (const scheduler::Booking& booking : decisions.granted) {
    books.waiting.erase(booking.epoch);
    Note(books, books.bookings[booking.epoch] = booking.shares, 1);
    if (books.of_tasks.contains(booking.epoch)) continue;
    imports_ += IsOfAGang(booking) ? 0 : 1;
    news.emplace_back(Granted(booking));
  }
  for (protocol::ReservationWaiting& waiting : decisions.waiting) {
    if (!books.of_tasks.contains(waiting.epoch)) news.emplace_back(std::move(waiting));
  }
  for (const Epoch epoch : released) news.emplace_back(protocol::ReservationGone{epoch});
  return news;
}

spec::Resources ModelEngine::Missing() const {
  spec::Resources missing;
  for (const auto& [cluster, books] : books_) {
    for (const auto& [epoch, request] : books.waiting) {
      if (books.of_tasks.contains(epoch)) continue;
      for (const auto& bundle : request.bundles) scheduler::AddTo(missing, bundle.resources);
    }
  }
  return missing;
}

void ModelEngine::Load(Books& books) {
  std::vector<scheduler::Booking> own;
  std::vector<scheduler::Share> foreign;
  for (const auto& [cluster, any] : books_) {
    for (const auto& [epoch, shares] : any.bookings) {
      if (&any == &books) {
        own.push_back({epoch, shares});
      } else {
        foreign.insert(foreign.end(), shares.begin(), shares.end());
      }
    }
  }
  books.scheduler.Load(nodes_, std::move(own), std::move(foreign));
  books.stale = false;
}

// `owner` has booked these if `sign` is 1, and freed them if it is -1.
void ModelEngine::Note(const Books& owner, const std::vector<scheduler::Share>& shares, int sign) {
  for (auto& [cluster, books] : books_) books.stale = books.stale || &books != &owner;
  for (const scheduler::Share& share : shares) {
    if (draining_.contains(share.node) || share.group.empty()) continue;
    touched_ = true;
    for (const auto& [resource, amount] : share.resources) {
      const std::int64_t growth = growth_[resource] += sign * amount;
      if (growth > scheduler::AmountOf(spare_, resource)) spare_[resource] = growth;
    }
  }
}

}  // namespace muster::plan
