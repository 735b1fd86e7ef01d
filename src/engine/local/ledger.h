// The nodes and bookings of a local service: one SQLite file, shared by the operator and by every
// cluster's controller. Everything throws Error with the cause.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "protocol/layout.h"
#include "scheduler/node_room.h"
#include "store/database.h"

namespace muster::engine {

struct NodeRecord {
  spec::Node node;
  std::vector<std::string> gpu_names;  // CUDA's name for each index. Empty means the index itself.
  bool draining = false;
  std::optional<Time> drain_deadline;
};
MUSTER_FIELDS(NodeRecord, node, gpu_names, draining, drain_deadline)

using NodeRecords = std::map<NodeName, NodeRecord>;

struct BundleRecord {
  scheduler::Share share;
  bool node_removed = false;  // The share holds nothing, even on a later node of that name.
};
MUSTER_FIELDS(BundleRecord, share, node_removed)

// One member.
struct SeatRecord {
  std::vector<BundleRecord> bundles;  // Never empty. The runner runs in the first.
  int port = 0;                       // 0 if none was free.
  std::optional<ProcessId> runner;

  [[nodiscard]] const NodeName& node() const { return bundles.front().share.node; }
};
MUSTER_FIELDS(SeatRecord, bundles, port, runner)

struct BookingRecord {
  ClusterId cluster;
  Epoch epoch = 0;
  std::vector<SeatRecord> seats;
  // Its runners were let go. None is given orders before this is stored, so until then they can be
  // started again with nobody the wiser.
  bool started = false;
  std::optional<int> rendezvous_port;    // If it was asked for. 0 if none was free.
  bool room_only = false;                // Its seats have neither ports nor runners.
  std::vector<int> borrowed_gpus;        // Of the booking that it is inside.
  std::optional<std::string> parked_in;  // The pool, while it holds no room.
  bool cpu_lent = false;

  [[nodiscard]] int Runners() const { return room_only ? 0 : static_cast<int>(seats.size()); }
  // The seats' ports, then the rendezvous port.
  [[nodiscard]] std::vector<int> Ports() const;
  // What it holds now: nothing that is lent, or on a node that was removed.
  [[nodiscard]] std::vector<scheduler::Share> Shares() const;
};
MUSTER_FIELDS(BookingRecord, cluster, epoch, seats, started, rendezvous_port, room_only,
              borrowed_gpus, parked_in, cpu_lent)

class Ledger {
 public:
  Ledger(const protocol::Layout& layout, store::IfMissing if_missing);

  // Transactions, as in store::Database. The calls below belong inside one.
  void Read(const std::function<void()>& body) { database_.Read(body); }
  void Write(const std::function<void()>& body) { database_.Write(body); }

  // Whether another Ledger has written since the last call. True the first time.
  bool ChangedByOthers();

  // Both throw if the cluster has had a later term. The second also throws if it has been freed.
  void OpenTerm(const ClusterId& cluster, Term term);
  void CheckTerm(const ClusterId& cluster, Term term);
  void EndTerms(const ClusterId& cluster);
  std::map<ClusterId, Term> LatestTerms();

  NodeRecords Nodes();
  void Put(const NodeRecord& node);
  void DeleteNode(const NodeName& name);

  std::vector<BookingRecord> Bookings();
  void Put(const BookingRecord& booking);
  void DeleteBooking(const ClusterId& cluster, Epoch epoch);

 private:
  template <typename Record>
  std::vector<Record> Load(std::string_view sql);

  store::Database database_;
  std::optional<std::int64_t> seen_version_;
};

}  // namespace muster::engine
