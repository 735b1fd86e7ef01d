// The processes of one booking, from their start or adoption until they are gone.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/local/bookkeeper.h"
#include "engine/local/runner_handle.h"
#include "engine/outbox.h"

namespace muster::engine {

class Reservation {
 public:
  // What the engine lends to all of its reservations.
  struct Context {
    net::Loop& loop;
    const protocol::Layout& layout;
    const Bookkeeper& books;
    Outbox& outbox;
    // Runs a step on a fresh view of the ledger, unless the term is over.
    std::function<void(const net::Callback&)> act;
    std::function<void(Epoch)> on_startable;
    std::function<void(Epoch)> on_released;  // No process is left. May be called again.
  };

  using Losses = std::vector<protocol::ReservationLost>;

  // Requires: `epoch` stays booked for as long as this is used.
  Reservation(const Context& context, Epoch epoch);
  Reservation(const Reservation&) = delete;

  // Call one of these first: for a new booking, or for an earlier engine's. The second returns the
  // members that are lost.
  void Begin(std::vector<Fd> port_claims);
  Losses Adopt();

  // The steps of a start, with a write to the ledger after each of the first two. All runners start
  // or none: the steps do nothing, and return nothing, once a member is lost or it is released.
  std::vector<ProcessId> Spawn();
  bool LetGo();
  void Connect();

  void Send(int member, const protocol::Orders& orders);
  void NoticeRemovedNodes();
  void Release();

  [[nodiscard]] protocol::ReservationHeld Held() const;

 private:
  enum class Stage {
    kClearing,  // An earlier engine left it half started, and what it left must go first.
    kStarting,
    kStarted,  // From here on, each member is lost on its own.
    kFailed,   // It never started, and every member is lost.
    kReleasing,
  };

  [[nodiscard]] const BookingRecord& booking() const {
    return context_.books.bookings().at(epoch_);
  }
  [[nodiscard]] int size() const { return booking().Runners(); }

  void MakeHandles();
  bool Enqueue(std::vector<Fd> port_claims);
  void Restart(int tries);
  void Lose(int member, const std::string& reason);
  void MarkRemovedNodes(Losses& news);
  void Announce(Losses news);
  void MarkLost(int member, const std::string& reason, Losses& news, bool node_gone = false);
  void NoteInLog(const protocol::ReservationLost& lost) const;
  void OnRunnerGone();

  const Context& context_;
  Epoch epoch_;
  Stage stage_ = Stage::kClearing;
  std::vector<Fd> port_claims_;  // Until the runners inherit them.
  std::set<int> lost_;
  std::map<int, std::string> log_names_;  // Of the members that we have sent orders.
  std::deque<HeldProcess> held_;
  std::deque<RunnerHandle> runners_;
  net::Timer claim_retry_;
};

}  // namespace muster::engine
