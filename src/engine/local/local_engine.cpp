#include "engine/local/local_engine.h"

#include <deque>

#include "engine/local/doorbell.h"
#include "engine/local/log_pruning.h"
#include "engine/local/reservation.h"

namespace muster::engine {
namespace {

// Runners start in batches that share their writes, with a turn of the loop between.
constexpr std::size_t kStartBatch = 16;
constexpr Duration kPruneDelay = std::chrono::seconds(1);

std::vector<protocol::Drain> Drains(const NodeRecords& nodes) {
  std::vector<protocol::Drain> drains;
  for (const auto& [name, node] : nodes) {
    if (node.draining) drains.push_back({name, node.drain_deadline});
  }
  return drains;
}

class LocalEngine final : public Engine {
 public:
  LocalEngine(net::Loop& loop, protocol::Layout layout, const ClusterId& cluster, Term term,
              EngineHandlers handlers)
      : layout_(std::move(layout)),
        outbox_(loop, std::move(handlers)),
        doorbell_(loop, layout_, cluster, term, [this] { RefreshNodes(); }),
        books_(layout_, cluster, term, [this] { OnReload(); }),
        context_{.loop = loop,
                 .layout = layout_,
                 .books = books_,
                 .outbox = outbox_,
                 .act = [this](const net::Callback& step) { Act(step); },
                 .on_startable = [this](Epoch epoch) { StartSoon(epoch); },
                 .on_released = [this](Epoch epoch) { FreeSoon(epoch); }},
        settle_timer_(loop),
        start_timer_(loop),
        prune_timer_(loop) {}

  protocol::Inventory Recover() override {
    books_.Refresh();
    drains_ = Drains(books_.nodes());
    protocol::Inventory inventory{.drains = *drains_};
    for (const auto& [epoch, booking] : books_.bookings()) {
      Reservation& reservation = Track(epoch);
      const std::vector<protocol::ReservationLost> lost = reservation.Adopt();
      inventory.lost.insert(inventory.lost.end(), lost.begin(), lost.end());
      if (lost.size() < booking.seats.size()) inventory.held.push_back(reservation.Held());
    }
    return inventory;
  }

  void Reserve(protocol::ReservationRequest request) override {
    if (outbox_.broken() || freed_.contains(request.epoch)) return;
    books_.Reserve(request);
    Soon(settle_timer_, &LocalEngine::Settle);
  }

  void Send(Epoch epoch, int member, const protocol::Orders& orders) override {
    Act([&] {
      if (Reservation* reservation = Find(epoch)) reservation->Send(member, orders);
    });
  }

  void Release(Epoch epoch) override {
    Act([&] {
      if (Reservation* reservation = Find(epoch)) return reservation->Release();
      books_.Withdraw(epoch);
      FreeSoon(epoch);
    });
  }

  void DemandProof(Epoch) override {}  // Every release waits for the exits.

  void Park(Epoch epoch, const std::string& pool) override {
    Act([&] {
      books_.Park(epoch, pool);
      Soon(settle_timer_, &LocalEngine::Settle);
    });
  }

  void LendCpu(Epoch epoch, bool lent) override {
    Act([&] {
      books_.LendCpu(epoch, lent);
      Soon(settle_timer_, &LocalEngine::Settle);
    });
  }

  std::vector<protocol::NodeUse> Nodes() override {
    RefreshNodes();
    return books_.Uses();
  }

  scheduler::Floor Survey() override {
    RefreshNodes();
    return books_.Survey();
  }

  void RefreshNodes() override {
    Act([] {});
  }

 private:
  void Act(const net::Callback& step) {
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

  Reservation& Track(Epoch epoch) {
    return reservations_.try_emplace(epoch, context_, epoch).first->second;
  }

  Reservation* Find(Epoch epoch) {
    const auto found = reservations_.find(epoch);
    return found == reservations_.end() ? nullptr : &found->second;
  }

  void OnReload() {
    if (!drains_) return;
    if (auto drains = Drains(books_.nodes()); drains != drains_) {
      drains_ = drains;
      outbox_.Post(protocol::NodesDraining{std::move(drains)});
    }
    for (auto& [epoch, reservation] : reservations_) reservation.NoticeRemovedNodes();
    Soon(settle_timer_, &LocalEngine::Settle);
  }

  void FreeSoon(Epoch epoch) {
    freed_.insert(epoch);
    Soon(settle_timer_, &LocalEngine::Settle);
  }

  void Settle() {
    const std::set<Epoch> freed = std::exchange(freed_, {});
    for (const Epoch epoch : freed) reservations_.erase(epoch);
    Settlement settlement = books_.Settle(freed);

    for (auto& [epoch, port_claims, answers] : settlement.granted) {
      Reservation& reservation = Track(epoch);
      protocol::ReservationHeld held = reservation.Held();
      held.answers = answers;
      outbox_.Post(std::move(held));
      if (answers == 0) reservation.Begin(std::move(port_claims));
    }
    for (auto& waiting : settlement.waiting) outbox_.Post(std::move(waiting));
    for (const Epoch epoch : freed) outbox_.Post(protocol::ReservationGone{epoch});
    if (!freed.empty() && !prune_timer_.pending()) {
      prune_timer_.After(kPruneDelay, [this] { PruneLogs(layout_.ReplicaLogs()); });
    }
  }

  void StartSoon(Epoch epoch) {
    start_queue_.push_back(epoch);
    Soon(start_timer_, &LocalEngine::StartBatch);
  }

  void StartBatch() {
    std::map<Epoch, std::vector<ProcessId>> spawned;
    for (std::size_t runners = 0; !start_queue_.empty() && runners < kStartBatch;
         start_queue_.pop_front()) {
      const Epoch epoch = start_queue_.front();
      Reservation* reservation = Find(epoch);
      if (reservation != nullptr) runners += (spawned[epoch] = reservation->Spawn()).size();
    }
    books_.RecordRunners(spawned);

    std::vector<Epoch> started;
    for (const auto& [epoch, ids] : spawned) {
      if (reservations_.at(epoch).LetGo()) started.push_back(epoch);
    }
    books_.RecordStarted(started);

    for (const Epoch epoch : started) reservations_.at(epoch).Connect();
    if (!start_queue_.empty()) Soon(start_timer_, &LocalEngine::StartBatch);
  }

  protocol::Layout layout_;
  Outbox outbox_;
  Doorbell doorbell_;  // Listens before the ledger is first read.
  Bookkeeper books_;
  Reservation::Context context_;

  std::map<Epoch, Reservation> reservations_;           // One for each of this cluster's bookings.
  std::optional<std::vector<protocol::Drain>> drains_;  // As last told. Absent until Recover.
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
