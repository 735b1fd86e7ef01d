#include "engine/local/bookkeeper.h"

#include <algorithm>
#include <iterator>

#include "engine/local/doorbell.h"

namespace muster::engine {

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
  want_rendezvous_.erase(request.epoch);
  if (request.rendezvous) want_rendezvous_.insert(request.epoch);
  scheduler_.Reserve(request);
}

void Bookkeeper::Withdraw(Epoch waiting) {
  want_rendezvous_.erase(waiting);
  scheduler_.Release(waiting);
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
  std::vector<scheduler::Node> nodes;
  for (const auto& [name, record] : nodes_) {
    nodes.push_back({name, record.node.resources, record.draining, record.node.labels});
  }

  bookings_.clear();
  booked_ports_.clear();
  std::vector<scheduler::Booking> own;
  std::vector<scheduler::Share> foreign;
  for (const BookingRecord& booking : ledger_.Bookings()) {
    for (const int port : booking.Ports()) booked_ports_.insert(port);
    if (booking.cluster == cluster_) {
      bookings_[booking.epoch] = booking;
      own.push_back({booking.epoch, booking.Shares()});
    } else {
      std::ranges::copy(booking.Shares(), std::back_inserter(foreign));
    }
  }
  scheduler_.Load(nodes, std::move(own), std::move(foreign));
  return true;
}

void Bookkeeper::Free(Epoch epoch) {
  const auto booking = bookings_.extract(epoch);
  if (!booking) return;
  for (const int port : booking.mapped().Ports()) booked_ports_.erase(port);
  scheduler_.Release(epoch);
  ledger_.DeleteBooking(cluster_, epoch);
}

Grant Bookkeeper::Book(const scheduler::Booking& placed) {
  Grant grant{.epoch = placed.epoch};
  BookingRecord& booking = bookings_[placed.epoch] = {.cluster = cluster_, .epoch = placed.epoch};
  const auto book_port = [&] {
    auto picked = port_picker_.Pick(booked_ports_);
    if (!picked) return 0;
    booked_ports_.insert(picked->port);
    grant.port_claims.push_back(std::move(picked->claim));
    return picked->port;
  };
  for (const scheduler::Share& share : placed.shares) {
    if (share.runner) booking.seats.push_back({.port = book_port()});
    booking.seats.back().bundles.push_back({share});
  }
  if (want_rendezvous_.erase(placed.epoch) > 0) booking.rendezvous_port = book_port();
  ledger_.Put(booking);
  return grant;
}

}  // namespace muster::engine
