#include "engine/local/machine.h"

#include <list>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "engine/local/detect.h"
#include "engine/local/doorbell.h"
#include "engine/local/ledger.h"
#include "engine/local/log_pruning.h"
#include "engine/local/runner_handle.h"

namespace muster::engine {
namespace {

constexpr Duration kTimeToFree = std::chrono::seconds(60);

// A virtual node's GPUs are only numbers, so they are not mapped. One that has the machine's name
// and no more GPUs than it, as ray.init(num_cpus=...) makes, is the machine.
NodeRecord RecordOf(const spec::Node& node, const spec::Node& detected) {
  NodeRecord record{.node = node};
  const auto gpus = [](const spec::Node& of) {
    return scheduler::AmountOf(of.resources, scheduler::kGpu);
  };
  if (node.name == detected.name && gpus(node) <= gpus(detected)) {
    record.gpu_names = VisibleGpuNames().value_or(record.gpu_names);
  }
  return record;
}

// Returns the runners that were on them.
std::vector<ProcessId> RemoveNodes(Ledger& ledger, const std::set<NodeName>& names) {
  std::vector<ProcessId> runners;
  for (const NodeName& name : names) ledger.DeleteNode(name);
  for (BookingRecord& booking : ledger.Bookings()) {
    bool changed = false;
    for (SeatRecord& seat : booking.seats) {
      for (BundleRecord& bundle : seat.bundles) {
        if (!names.contains(bundle.share.node)) continue;
        changed = bundle.node_removed = true;
        if (seat.runner) runners.push_back(*seat.runner);
      }
    }
    if (changed) ledger.Put(booking);
  }
  return runners;
}

// Does not wait. Their controller sees to it that they go, once it runs.
void AskToQuit(const std::vector<ProcessId>& runners) {
  for (const ProcessId& id : runners) {
    if (const auto runner = Process::Adopt(id)) engine::AskToQuit(*runner);
  }
}

void EndRunners(const protocol::Layout& layout, const std::vector<BookingRecord>& bookings) {
  net::Loop loop;
  std::list<RunnerHandle> runners;
  std::size_t left = 0;
  const RunnerHandle::Handlers handlers{
      .on_gone =
          [&] {
            if (--left == 0) loop.Stop();
          },
      .on_failure = [](const std::string& reason) { throw Error(reason); }};
  for (const BookingRecord& booking : bookings) {
    for (int member = 0; member < booking.Runners(); ++member) {
      auto& runner = runners.emplace_back(
          loop, layout.RunnerSocket(booking.cluster, booking.epoch, member), handlers);
      runner.Adopt(booking.seats[member].runner);
      runner.End();
      ++left;
    }
  }

  net::Timer deadline(loop);
  deadline.After(kTimeToFree, [&] {
    throw Error(fmt::format("processes of {} outlived SIGKILL by {} s; they stay booked",
                            Count(left, "replica"), ToSeconds(kTimeToFree)));
  });
  if (left > 0) loop.Run();
}

}  // namespace

struct Machine::State {
  State(const protocol::Layout& given, store::IfMissing if_missing)
      : layout(given), ledger(given, if_missing) {}

  bool SetDrain(const NodeName& name, bool draining, std::optional<Time> deadline) {
    bool found = false;
    ledger.Write([&] {
      auto record = ledger.Nodes().extract(name);
      found = !record.empty();
      if (!found) return;
      record.mapped().draining = draining;
      record.mapped().drain_deadline = deadline;
      ledger.Put(record.mapped());
    });
    return found;
  }

  protocol::Layout layout;
  Ledger ledger;
};

Machine::Machine(const protocol::Layout& layout, store::IfMissing if_missing)
    : state_(std::make_unique<State>(layout, if_missing)) {}

Machine::~Machine() = default;

std::vector<NodeState> Machine::Nodes() {
  Ledger& ledger = state_->ledger;
  std::map<NodeName, NodeState> by_name;
  ledger.Read([&] {
    for (const auto& [name, record] : ledger.Nodes()) {
      by_name[name] = {.node = record.node,
                       .draining = record.draining,
                       .drain_deadline = record.drain_deadline};
    }
    for (const BookingRecord& booking : ledger.Bookings()) {
      for (const scheduler::Share& share : booking.Shares()) {
        const auto node = by_name.find(share.node);
        if (node == by_name.end()) continue;
        if (share.runner && !booking.room_only) ++node->second.runners;
        for (const auto& [name, amount] : share.resources) node->second.booked[name] += amount;
      }
    }
  });

  std::vector<NodeState> nodes;
  nodes.reserve(by_name.size());
  for (auto& [name, node] : by_name) nodes.push_back(std::move(node));
  return nodes;
}

void Machine::SetNodes(const std::vector<spec::Node>& nodes) {
  Ledger& ledger = state_->ledger;
  const spec::Node detected = DetectNode();
  NodeRecords wanted;
  for (const spec::Node& node : nodes) wanted[node.name] = RecordOf(node, detected);

  std::vector<ProcessId> lost;
  ledger.Write([&] {
    std::set<NodeName> removed;
    for (const auto& [name, present] : ledger.Nodes()) {
      const auto found = wanted.find(name);
      if (found == wanted.end() || found->second.node.resources != present.node.resources ||
          found->second.gpu_names != present.gpu_names) {
        removed.insert(name);
      } else {
        found->second.draining = present.draining;
        found->second.drain_deadline = present.drain_deadline;
      }
    }
    lost = RemoveNodes(ledger, removed);
    for (const auto& [name, record] : wanted) ledger.Put(record);
  });
  AskToQuit(lost);
}

bool Machine::AddNode(const spec::Node& node) {
  Ledger& ledger = state_->ledger;
  const NodeRecord record = RecordOf(node, DetectNode());
  bool added = false;
  ledger.Write([&] {
    added = !ledger.Nodes().contains(node.name);
    if (added) ledger.Put(record);
  });
  return added;
}

bool Machine::RemoveNode(const NodeName& name) {
  Ledger& ledger = state_->ledger;
  bool found = false;
  std::vector<ProcessId> lost;
  ledger.Write([&] {
    found = ledger.Nodes().contains(name);
    if (found) lost = RemoveNodes(ledger, {name});
  });
  AskToQuit(lost);
  return found;
}

bool Machine::Drain(const NodeName& name, std::optional<Time> deadline) {
  return state_->SetDrain(name, true, deadline);
}

bool Machine::Undrain(const NodeName& name) { return state_->SetDrain(name, false, std::nullopt); }

// Kills before it writes, so that a full disk does not keep anything running.
void Machine::FreeCluster(const ClusterId& cluster) {
  Ledger& ledger = state_->ledger;
  std::vector<BookingRecord> bookings;
  ledger.Read([&] { bookings = ledger.Bookings(); });
  std::erase_if(bookings, [&](const BookingRecord& booking) { return booking.cluster != cluster; });

  EndRunners(state_->layout, bookings);
  PruneLogs(state_->layout.ReplicaLogs());
  std::map<ClusterId, Term> others;
  ledger.Write([&] {
    for (const BookingRecord& booking : bookings) ledger.DeleteBooking(cluster, booking.epoch);
    ledger.EndTerms(cluster);
    others = ledger.LatestTerms();
  });
  Ring(state_->layout, others);
}

}  // namespace muster::engine
