#include "engine/local/local_engine.h"

#include <algorithm>
#include <deque>

#include "engine/local/bookkeeper.h"
#include "engine/local/log_pruning.h"
#include "engine/local/outbox.h"
#include "engine/local/runner_handle.h"
#include "engine/local/spawn.h"

namespace muster::engine {
namespace {

// Runners start in batches that share their writes, with a turn of the loop between.
constexpr std::size_t kStartBatch = 16;
constexpr int kClaimTries = 40;
constexpr Duration kClaimPause{50};
constexpr Duration kPruneDelay = std::chrono::seconds(1);

// What a booking has in this process.
struct Reservation {
  enum class Stage {
    kClearing,  // An earlier engine left it half started, and what it left must go first.
    kQueued,
    kStarted,
    kLost,
    kReleasing,
  };

  Stage stage = Stage::kQueued;
  std::vector<Fd> port_claims;  // Until the runners inherit them.
  std::deque<RunnerHandle> runners;
  std::optional<net::Timer> claim_retry;
};
using Stage = Reservation::Stage;

protocol::ReservationHeld Held(const BookingRecord& booking) {
  protocol::ReservationHeld held{.epoch = booking.epoch};
  for (const SeatRecord& seat : booking.seats) {
    held.seats.push_back({seat.share.node, kReplicaHost, seat.port});
  }
  return held;
}

std::vector<protocol::Drain> Drains(const NodeRecords& nodes) {
  std::vector<protocol::Drain> drains;
  for (const auto& [name, node] : nodes) {
    if (node.draining) drains.push_back({name, node.drain_deadline});
  }
  return drains;
}

// One a seat, or none.
std::vector<Fd> ClaimPorts(const BookingRecord& booking) {
  std::vector<Fd> claims;
  for (const SeatRecord& seat : booking.seats) {
    if (seat.port == 0 || !claims.emplace_back(ClaimPort(seat.port))) return {};
  }
  return claims;
}

std::string NodeRemoved(const SeatRecord& seat) {
  return "its node " + seat.share.node + " was removed";
}

class LocalEngine final : public Engine {
 public:
  LocalEngine(net::Loop& loop, const protocol::Layout& layout, const ClusterId& cluster, Term term,
              EngineHandlers handlers)
      : loop_(loop),
        layout_(layout),
        outbox_(loop, std::move(handlers)),
        books_(layout, cluster, term, [this] { OnReload(); }),
        settle_timer_(loop),
        start_timer_(loop),
        prune_timer_(loop) {}

  protocol::Inventory Recover() override {
    books_.Refresh();
    drains_ = Drains(books_.nodes());
    protocol::Inventory inventory{.drains = drains_};
    for (const auto& [epoch, booking] : books_.bookings()) {
      if (auto reason = Adopt(booking)) {
        inventory.lost.push_back({epoch, *std::move(reason)});
      } else {
        inventory.held.push_back(Held(booking));
      }
    }
    recovered_ = true;
    return inventory;
  }

  void Reserve(protocol::ReservationRequest request) override {
    if (outbox_.broken() || freed_.contains(request.epoch)) return;
    books_.Reserve(request);
    SettleSoon();
  }

  void Send(Epoch epoch, int member, const protocol::Orders& orders) override {
    Act([&] {
      const auto found = reservations_.find(epoch);
      if (found == reservations_.end()) return;
      auto& runners = found->second.runners;
      if (member >= 0 && member < std::ssize(runners)) runners[member].Send(orders);
    });
  }

  void Release(Epoch epoch) override {
    Act([&] {
      const auto found = reservations_.find(epoch);
      if (found == reservations_.end()) {
        books_.Withdraw(epoch);
        return Free(epoch);
      }
      found->second.stage = Stage::kReleasing;
      found->second.port_claims.clear();
      for (RunnerHandle& runner : found->second.runners) runner.End();
      OnRunnerGone(epoch);
    });
  }

  void RefreshNodes() override {
    Act([] {});
  }

 private:
  // Runs `step` on a fresh view of the ledger, unless the term is over.
  void Act(const std::function<void()>& step) {
    if (outbox_.broken()) return;
    try {
      books_.Refresh();
      step();
    } catch (const std::runtime_error& error) {
      outbox_.Break(error.what());
    }
  }

  void Soon(net::Timer& timer, void (LocalEngine::*step)()) {
    if (timer.pending()) return;
    timer.After(Duration::zero(), [this, step] { Act([&] { (this->*step)(); }); });
  }

  void SettleSoon() { Soon(settle_timer_, &LocalEngine::Settle); }

  Reservation& Track(const BookingRecord& booking) {
    const Epoch epoch = booking.epoch;
    Reservation& reservation = reservations_[epoch];
    reservation.runners.clear();
    for (int member = 0; member < std::ssize(booking.seats); ++member) {
      reservation.runners.emplace_back(
          loop_, layout_.RunnerSocket(booking.cluster, epoch, member),
          RunnerHandle::Handlers{
              .on_report =
                  [=, this](protocol::Report report, bool reconnected) {
                    Act([&] {
                      outbox_.Post(
                          protocol::RunnerReported{epoch, member, std::move(report), reconnected});
                    });
                  },
              .on_death =
                  [=, this](const std::string& how) { Act([&] { OnDeath(epoch, member, how); }); },
              .on_gone = [=, this] { Act([&] { OnRunnerGone(epoch); }); },
              .on_failure = [this](std::string reason) { outbox_.Break(std::move(reason)); }});
    }
    return reservation;
  }

  // Takes over an earlier engine's booking. Returns why it is lost, if it is.
  std::optional<std::string> Adopt(const BookingRecord& booking) {
    Reservation& reservation = Track(booking);
    std::optional<std::string> lost;
    const bool whole = std::ranges::none_of(booking.seats, &SeatRecord::node_removed);
    // Any runner that was started for it would still hold its port.
    if (!booking.started && whole && Enqueue(booking.epoch, ClaimPorts(booking))) return lost;

    for (std::size_t member = 0; member < booking.seats.size(); ++member) {
      const SeatRecord& seat = booking.seats[member];
      RunnerHandle& runner = reservation.runners[member];
      const bool alive = runner.Adopt(seat.runner);
      if (!alive || seat.node_removed || !booking.started) runner.End();
      if (seat.node_removed) {
        lost = NodeRemoved(seat);
      } else if (!alive && booking.started && !lost) {
        const bool rebooted = seat.runner && seat.runner->boot != BootId();
        lost = rebooted ? "the machine restarted" : "its runner ended";
      }
    }
    reservation.stage = lost ? Stage::kLost : booking.started ? Stage::kStarted : Stage::kClearing;
    if (reservation.stage == Stage::kStarted) {
      for (RunnerHandle& runner : reservation.runners) runner.Dial();
    }
    return lost;
  }

  void OnReload() {
    if (!recovered_) return;
    if (auto drains = Drains(books_.nodes()); drains != drains_) {
      drains_ = std::move(drains);
      outbox_.Post(protocol::NodesDraining{drains_});
    }
    for (const auto& [epoch, booking] : books_.bookings()) {
      for (std::size_t member = 0; member < booking.seats.size(); ++member) {
        if (!booking.seats[member].node_removed) continue;
        Lose(epoch, NodeRemoved(booking.seats[member]));
        reservations_.at(epoch).runners[member].End();
      }
    }
    SettleSoon();
  }

  void Lose(Epoch epoch, std::string reason) {
    Reservation& reservation = reservations_.at(epoch);
    if (reservation.stage >= Stage::kLost) return;
    reservation.stage = Stage::kLost;
    outbox_.Post(protocol::ReservationLost{epoch, std::move(reason)});
  }

  void OnDeath(Epoch epoch, int member, const std::string& how) {
    Lose(epoch, "its runner " + how);
    reservations_.at(epoch).runners[member].End();
  }

  void OnRunnerGone(Epoch epoch) {
    const Reservation& reservation = reservations_.at(epoch);
    if (!std::ranges::all_of(reservation.runners, &RunnerHandle::gone)) return;
    if (reservation.stage == Stage::kReleasing) Free(epoch);
    if (reservation.stage == Stage::kClearing) Restart(epoch, kClaimTries);
  }

  // A child that the earlier engine was just starting cannot be found yet, but holds its claims.
  void Restart(Epoch epoch, int tries) {
    Reservation& reservation = reservations_.at(epoch);
    if (reservation.stage != Stage::kClearing) return;
    const BookingRecord& booking = books_.bookings().at(epoch);
    if (Enqueue(epoch, ClaimPorts(booking))) {
      Track(booking);
    } else if (tries > 1) {
      reservation.claim_retry.emplace(loop_).After(
          kClaimPause, [=, this] { Act([&] { Restart(epoch, tries - 1); }); });
    } else {
      Lose(epoch, "another program took its port");
    }
  }

  void Free(Epoch epoch) {
    freed_.insert(epoch);
    SettleSoon();
  }

  void Settle() {
    const std::set<Epoch> freed = std::exchange(freed_, {});
    Settlement settlement = books_.Settle(freed);
    for (auto& [epoch, port_claims] : settlement.granted) {
      const BookingRecord& booking = books_.bookings().at(epoch);
      Track(booking);
      outbox_.Post(Held(booking));
      if (!Enqueue(epoch, std::move(port_claims))) Lose(epoch, "this machine has no free port");
    }
    for (auto& waiting : settlement.waiting) outbox_.Post(std::move(waiting));
    for (const Epoch epoch : freed) {
      reservations_.erase(epoch);
      outbox_.Post(protocol::ReservationGone{epoch});
    }
    if (!freed.empty() && !prune_timer_.pending()) {
      prune_timer_.After(kPruneDelay, [this] { PruneLogs(layout_.ReplicaLogs()); });
    }
  }

  // False if a port is missing.
  bool Enqueue(Epoch epoch, std::vector<Fd> port_claims) {
    Reservation& reservation = reservations_.at(epoch);
    if (port_claims.size() != reservation.runners.size()) return false;
    reservation.stage = Stage::kQueued;
    reservation.port_claims = std::move(port_claims);
    start_queue_.push_back(epoch);
    Soon(start_timer_, &LocalEngine::StartBatch);
    return true;
  }

  [[nodiscard]] bool Queued(Epoch epoch) const {
    const auto found = reservations_.find(epoch);
    return found != reservations_.end() && found->second.stage == Stage::kQueued;
  }

  // Empty, and the reservation lost, if a runner cannot start.
  std::deque<HeldProcess> Spawn(Epoch epoch) {
    const std::vector<Fd> claims = std::move(reservations_.at(epoch).port_claims);
    std::deque<HeldProcess> held;
    try {
      for (int member = 0; member < std::ssize(claims); ++member) {
        held.emplace_back(
            RunnerOptions(layout_, books_.bookings().at(epoch), member, claims[member].get()));
      }
    } catch (const Error& error) {
      Lose(epoch, error.what());
      held.clear();
    }
    return held;
  }

  // Each write may reveal a removed node, so the stage is checked again after it.
  void StartBatch() {
    std::map<Epoch, std::deque<HeldProcess>> batch;
    std::map<Epoch, std::vector<ProcessId>> ids;
    for (; !start_queue_.empty() && batch.size() < kStartBatch; start_queue_.pop_front()) {
      const Epoch epoch = start_queue_.front();
      if (!Queued(epoch)) continue;
      for (const HeldProcess& held : batch[epoch] = Spawn(epoch)) ids[epoch].push_back(held.id());
    }
    books_.RecordRunners(ids);

    std::vector<Epoch> started;
    for (auto& [epoch, held] : batch) {
      if (!Queued(epoch)) continue;
      started.push_back(epoch);
      for (int member = 0; member < std::ssize(held); ++member) {
        reservations_.at(epoch).runners[member].Attach(
            std::move(held[member])
                .Release(
                    RunnerBootstrap(layout_, books_.bookings().at(epoch), member, books_.nodes())));
      }
    }
    books_.RecordStarted(started);

    for (const Epoch epoch : started) {
      if (!Queued(epoch)) continue;
      reservations_.at(epoch).stage = Stage::kStarted;
      for (RunnerHandle& runner : reservations_.at(epoch).runners) runner.Dial();
    }
    if (!start_queue_.empty()) Soon(start_timer_, &LocalEngine::StartBatch);
  }

  net::Loop& loop_;
  protocol::Layout layout_;
  Outbox outbox_;
  Bookkeeper books_;
  bool recovered_ = false;

  std::map<Epoch, Reservation> reservations_;  // One for each of this cluster's bookings.
  std::vector<protocol::Drain> drains_;        // As last told.
  std::deque<Epoch> start_queue_;
  std::set<Epoch> freed_;  // Their processes are gone, and the ledger does not know yet.

  net::Timer settle_timer_;
  net::Timer start_timer_;
  net::Timer prune_timer_;
};

}  // namespace

std::unique_ptr<Engine> OpenLocalEngine(net::Loop& loop, const protocol::Layout& layout,
                                        const ClusterId& cluster, Term term,
                                        EngineHandlers handlers) {
  return std::make_unique<LocalEngine>(loop, layout, cluster, term, std::move(handlers));
}

}  // namespace muster::engine
