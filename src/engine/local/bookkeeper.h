// One cluster's side of the ledger: the scheduler's decisions, made durable and fenced by term.
//
// Every call that reads the ledger throws Error if it cannot, or if the term is over. The
// bookkeeper is of no use after that.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/local/ledger.h"
#include "engine/local/ports.h"
#include "scheduler/floor.h"

namespace muster::engine {

struct Grant {
  Epoch epoch = 0;
  std::vector<Fd> port_claims;  // For the booking's Ports(); fewer if they ran out.
  Epoch answers = 0;            // Set if `epoch` was parked, and has its runner already.
};

struct Settlement {
  std::vector<Grant> granted;
  std::vector<protocol::ReservationWaiting> waiting;
};

class Bookkeeper {
 public:
  // Opens the term. `on_reload` follows each call that found changes made by others.
  Bookkeeper(protocol::Layout layout, ClusterId cluster, Term term,
             std::function<void()> on_reload);

  // Checks the term, and takes in what others have changed. Cheap if that is nothing.
  void Refresh();

  void Reserve(const protocol::ReservationRequest& request);
  void Withdraw(Epoch waiting);

  // Both do nothing unless `epoch` is booked. The room is given out at the next Settle.
  void Park(Epoch epoch, const std::string& pool);
  void LendCpu(Epoch epoch, bool lent);

  // Frees these bookings and books whatever fits now, in one transaction. Tells the other
  // clusters if that changed anything.
  Settlement Settle(const std::set<Epoch>& freed);

  void RecordRunners(const std::map<Epoch, std::vector<ProcessId>>& runners);
  void RecordStarted(const std::vector<Epoch>& epochs);

  [[nodiscard]] std::vector<protocol::NodeUse> Uses() const;
  [[nodiscard]] scheduler::Floor Survey() const;
  [[nodiscard]] const NodeRecords& nodes() const { return nodes_; }
  [[nodiscard]] const std::map<Epoch, BookingRecord>& bookings() const { return bookings_; }

 private:
  void Write(const std::function<void()>& body);
  bool ReloadIfChanged();
  void Free(Epoch epoch);
  void Amend(Epoch epoch, const std::function<void(BookingRecord&)>& change);
  Grant Book(const scheduler::Booking& placed);
  BookingRecord* FindParked(const std::string& pool, const scheduler::Share& share);
  Grant Unpark(BookingRecord& booking, const scheduler::Booking& placed);
  [[nodiscard]] std::vector<int> GpusOf(const protocol::Inside& inside) const;

  protocol::Layout layout_;
  ClusterId cluster_;
  Term term_;
  std::function<void()> on_reload_;
  Ledger ledger_;
  scheduler::Scheduler scheduler_;
  PortPicker port_picker_;
  std::map<Epoch, protocol::ReservationRequest> requests_;  // Those that wait.

  NodeRecords nodes_;
  std::map<Epoch, BookingRecord> bookings_;  // This cluster's.
  std::vector<scheduler::Share> foreign_;    // What the other clusters hold.
  std::set<int> booked_ports_;               // Every cluster's.
  std::map<ClusterId, Term> neighbours_;
};

}  // namespace muster::engine
