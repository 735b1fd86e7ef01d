#include "engine/local/bookkeeper.h"

namespace muster::engine {

Bookkeeper::Bookkeeper(const protocol::Layout& layout, ClusterId cluster, Term term,
                       std::function<void()> on_reload)
    : cluster_(std::move(cluster)),
      term_(term),
      on_reload_(std::move(on_reload)),
      ledger_(layout, store::IfMissing::kFail) {
  ledger_.Write([&] {
    ledger_.OpenTerm(cluster_, term_);
    ReloadIfChanged();
  });
}

void Bookkeeper::Refresh() {
  bool reloaded = false;
  ledger_.Read([&] { reloaded = ReloadIfChanged(); });
  if (reloaded) on_reload_();
}

Settlement Bookkeeper::Settle(const std::set<Epoch>& freed) {
  Settlement settlement;
  Write([&] {
    for (const Epoch epoch : freed) Free(epoch);
    scheduler::Decisions decisions = scheduler_.Decide();
    for (const auto& placed : decisions.granted) settlement.granted.push_back(Book(placed));
    settlement.waiting = std::move(decisions.waiting);
  });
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

  nodes_ = ledger_.Nodes();
  std::vector<scheduler::Node> nodes;
  for (const auto& [name, record] : nodes_) {
    nodes.push_back({name, record.node.resources, record.draining});
  }

  bookings_.clear();
  booked_ports_.clear();
  std::vector<scheduler::Booking> own;
  std::vector<scheduler::Share> foreign;
  for (const BookingRecord& booking : ledger_.Bookings()) {
    const bool ours = booking.cluster == cluster_;
    if (ours) bookings_[booking.epoch] = booking;
    auto& shares = ours ? own.emplace_back(scheduler::Booking{booking.epoch}).shares : foreign;
    for (const SeatRecord& seat : booking.seats) {
      booked_ports_.insert(seat.port);
      if (!seat.node_removed) shares.push_back(seat.share);
    }
  }
  scheduler_.Load(nodes, std::move(own), std::move(foreign));
  return true;
}

void Bookkeeper::Free(Epoch epoch) {
  const auto booking = bookings_.extract(epoch);
  if (!booking) return;
  for (const SeatRecord& seat : booking.mapped().seats) booked_ports_.erase(seat.port);
  scheduler_.Release(epoch);
  ledger_.DeleteBooking(cluster_, epoch);
}

Grant Bookkeeper::Book(const scheduler::Booking& placed) {
  Grant grant{.epoch = placed.epoch};
  BookingRecord& booking = bookings_[placed.epoch] = {.cluster = cluster_, .epoch = placed.epoch};
  for (const scheduler::Share& share : placed.shares) {
    SeatRecord& seat = booking.seats.emplace_back(SeatRecord{.share = share});
    if (auto picked = port_picker_.Pick(booked_ports_)) {
      seat.port = picked->port;
      booked_ports_.insert(seat.port);
      grant.port_claims.push_back(std::move(picked->claim));
    }
  }
  ledger_.Put(booking);
  return grant;
}

}  // namespace muster::engine
