#include "engine/local/bookkeeper.h"

#include <algorithm>
#include <iterator>

#include "engine/local/doorbell.h"

namespace muster::engine {
namespace {

std::vector<scheduler::Node> ForScheduler(const NodeRecords& records) {
  std::vector<scheduler::Node> nodes;
  for (const auto& [name, record] : records) {
    nodes.push_back({name, record.node.resources, record.draining, record.node.labels});
  }
  return nodes;
}

}  // namespace

Bookkeeper::Bookkeeper(protocol::Layout layout, ClusterId cluster, Term term,
                       std::function<void()> on_reload)
    : layout_(std::move(layout)),
      cluster_(std::move(cluster)),
      term_(term),
      on_reload_(std::move(on_reload)),
      ledger_(layout_, store::IfMissing::kFail) {
  ledger_.Write([&] {
    ledger_.OpenTerm(cluster_, term_);
    ReloadIfChanged();
  });
  Ring(layout_, neighbours_);  // The last term may have ended between a write and its ring.
}

void Bookkeeper::Refresh() {
  bool reloaded = false;
  ledger_.Read([&] { reloaded = ReloadIfChanged(); });
  if (reloaded) on_reload_();
}

void Bookkeeper::Reserve(const protocol::ReservationRequest& request) {
  if (bookings_.contains(request.epoch)) return;
  requests_[request.epoch] = request;
  scheduler_.Reserve(request);
}

void Bookkeeper::Withdraw(Epoch waiting) {
  requests_.erase(waiting);
  scheduler_.Release(waiting);
}

void Bookkeeper::Park(Epoch epoch, const std::string& pool) {
  Amend(epoch, [&](BookingRecord& booking) {
    booking.parked_in = pool;
    booking.cpu_lent = false;
  });
}

void Bookkeeper::LendCpu(Epoch epoch, bool lent) {
  Amend(epoch, [&](BookingRecord& booking) { booking.cpu_lent = lent; });
}

Settlement Bookkeeper::Settle(const std::set<Epoch>& freed) {
  Settlement settlement;
  Write([&] {
    for (const Epoch epoch : freed) Free(epoch);
    scheduler::Decisions decisions = scheduler_.Decide();
    for (const auto& placed : decisions.granted) settlement.granted.push_back(Book(placed));
    settlement.waiting = std::move(decisions.waiting);
  });
  if (!freed.empty() || !settlement.granted.empty()) Ring(layout_, neighbours_);
  return settlement;
}

void Bookkeeper::RecordRunners(const std::map<Epoch, std::vector<ProcessId>>& runners) {
  Write([&] {
    for (const auto& [epoch, ids] : runners) {
      BookingRecord& booking = bookings_.at(epoch);
      for (std::size_t i = 0; i < ids.size(); ++i) booking.seats.at(i).runner = ids[i];
      ledger_.Put(booking);
    }
  });
}

void Bookkeeper::RecordStarted(const std::vector<Epoch>& epochs) {
  Write([&] {
    for (const Epoch epoch : epochs) {
      BookingRecord& booking = bookings_.at(epoch);
      booking.started = true;
      ledger_.Put(booking);
    }
  });
}

std::vector<protocol::NodeUse> Bookkeeper::Uses() const {
  std::map<NodeName, spec::Resources> booked;
  const auto add = [&](const std::vector<scheduler::Share>& shares) {
    for (const auto& share : shares) scheduler::AddTo(booked[share.node], share.resources);
  };
  add(foreign_);
  for (const auto& [epoch, booking] : bookings_) add(booking.Shares());

  std::vector<protocol::NodeUse> uses;
  uses.reserve(nodes_.size());
  for (const auto& [name, record] : nodes_) {
    uses.push_back({record.node, std::move(booked[name]), record.draining});
    uses.back().node.labels[std::string(spec::kNodeIdLabel)] = name;
  }
  return uses;
}

scheduler::Floor Bookkeeper::Survey() const {
  scheduler::Floor floor{.nodes = ForScheduler(nodes_)};
  for (const auto& [epoch, booking] : bookings_)
    floor.bookings.push_back({epoch, booking.Shares()});
  for (const auto& [epoch, request] : requests_) floor.waiting.push_back(request);
  return floor;
}

void Bookkeeper::Write(const std::function<void()>& body) {
  bool reloaded = false;
  ledger_.Write([&] {
    reloaded = ReloadIfChanged();
    body();
  });
  if (reloaded) on_reload_();
}

bool Bookkeeper::ReloadIfChanged() {
  if (!ledger_.ChangedByOthers()) return false;
  ledger_.CheckTerm(cluster_, term_);
  neighbours_ = ledger_.LatestTerms();
  neighbours_.erase(cluster_);

  nodes_ = ledger_.Nodes();
  bookings_.clear();
  foreign_.clear();
  booked_ports_.clear();
  std::vector<scheduler::Booking> own;
  for (const BookingRecord& booking : ledger_.Bookings()) {
    for (const int port : booking.Ports()) booked_ports_.insert(port);
    if (booking.cluster == cluster_) {
      bookings_[booking.epoch] = booking;
      own.push_back({booking.epoch, booking.Shares()});
    } else {
      std::ranges::copy(booking.Shares(), std::back_inserter(foreign_));
    }
  }
  scheduler_.Load(ForScheduler(nodes_), std::move(own), foreign_);
  return true;
}

void Bookkeeper::Free(Epoch epoch) {
  const auto booking = bookings_.extract(epoch);
  if (!booking) return;
  for (const int port : booking.mapped().Ports()) booked_ports_.erase(port);
  scheduler_.Release(epoch);
  ledger_.DeleteBooking(cluster_, epoch);
}

void Bookkeeper::Amend(Epoch epoch, const std::function<void(BookingRecord&)>& change) {
  Write([&] {
    const auto booking = bookings_.find(epoch);
    if (booking == bookings_.end()) return;
    change(booking->second);
    scheduler_.Rebook(epoch, booking->second.Shares());
    ledger_.Put(booking->second);
  });
  Ring(layout_, neighbours_);
}

Grant Bookkeeper::Book(const scheduler::Booking& placed) {
  const protocol::ReservationRequest request = std::move(requests_.extract(placed.epoch).mapped());
  if (!request.pool.empty()) {
    BookingRecord* parked = FindParked(request.pool, placed.shares.at(0));
    if (parked != nullptr) return Unpark(*parked, placed);
  }
  Grant grant{.epoch = placed.epoch};
  BookingRecord& booking = bookings_[placed.epoch] = {
      .cluster = cluster_, .epoch = placed.epoch, .room_only = request.room_only};
  if (request.inside) booking.borrowed_gpus = GpusOf(*request.inside);
  const auto book_port = [&] {
    auto picked = port_picker_.Pick(booked_ports_);
    if (!picked) return 0;
    booked_ports_.insert(picked->port);
    grant.port_claims.push_back(std::move(picked->claim));
    return picked->port;
  };
  for (const scheduler::Share& share : placed.shares) {
    if (share.runner) booking.seats.push_back({.port = request.room_only ? 0 : book_port()});
    booking.seats.back().bundles.push_back({share});
  }
  if (request.rendezvous) booking.rendezvous_port = book_port();
  ledger_.Put(booking);
  return grant;
}

// The oldest, so that the others stay idle and can be let go.
BookingRecord* Bookkeeper::FindParked(const std::string& pool, const scheduler::Share& share) {
  for (auto& [epoch, booking] : bookings_) {
    if (booking.parked_in != pool) continue;
    const BundleRecord& bundle = booking.seats.front().bundles.front();
    if (!bundle.node_removed && bundle.share == share) return &booking;
  }
  return nullptr;
}

Grant Bookkeeper::Unpark(BookingRecord& booking, const scheduler::Booking& placed) {
  scheduler_.Release(placed.epoch);
  booking.parked_in.reset();
  scheduler_.Rebook(booking.epoch, booking.Shares());
  ledger_.Put(booking);
  return {.epoch = booking.epoch, .answers = placed.epoch};
}

// None if that booking is gone, as it is when a placement group was just removed.
std::vector<int> Bookkeeper::GpusOf(const protocol::Inside& inside) const {
  std::vector<int> gpus;
  const auto outer = bookings_.find(inside.epoch);
  if (outer == bookings_.end()) return gpus;
  const BundleRecord& bundle = outer->second.seats.at(inside.bundle).bundles.front();
  if (bundle.node_removed) return gpus;
  for (const int index : inside.gpus) gpus.push_back(bundle.share.gpus.at(index));
  return gpus;
}

}  // namespace muster::engine
