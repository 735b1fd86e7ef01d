// A state folder with a ledger, and ways to look at the processes that run from it.
#pragma once

#include <csignal>
#include <thread>

#include "../temp_folder.h"
#include "base/files.h"
#include "base/process_sweep.h"
#include "engine/local/ledger.h"
#include "engine/local/local_engine.h"
#include "engine/local/machine.h"
#include "engine_rig.h"

namespace muster::engine {

class LocalPlatform : public Platform {
 public:
  LocalPlatform() { machine.SetNodes({{"a", kOneCpu}, {"b", kOneCpu}}); }
  ~LocalPlatform() override {
    while (KillProcesses(OfThisService()) > 0) std::this_thread::yield();
  }

  std::unique_ptr<Engine> Open(net::Loop& loop, const ClusterId& cluster, Term term,
                               EngineHandlers handlers) override {
    return OpenLocalEngine(loop, layout, cluster, term, std::move(handlers));
  }
  void AddNode(const spec::Node& node) { EXPECT_TRUE(machine.AddNode(node)); }
  void RemoveNode(const NodeName& name) { EXPECT_TRUE(machine.RemoveNode(name)); }
  void Undrain(const NodeName& name) override { EXPECT_TRUE(machine.Undrain(name)); }
  void Drain(const NodeName& name) override { EXPECT_TRUE(machine.Drain(name, std::nullopt)); }
  void KillRunner(Epoch epoch, int member) override { Runner(epoch, member).Signal(SIGKILL); }

 protected:
  BookingRecord Booking(Epoch epoch) {
    for (const BookingRecord& booking : ledger.Bookings()) {
      if (booking.epoch == epoch) return booking;
    }
    throw Error("not booked");
  }

  Process Runner(Epoch epoch, int member = 0) {
    return Process::Adopt(Booking(epoch).seats.at(member).runner.value()).value();
  }

  [[nodiscard]] ProcessMatch OfThisService() const {
    return {.environment_entry = "MUSTER_SERVICE=" + layout.service_id()};
  }

  TempFolder folder;
  protocol::Layout layout{folder.path()};
  Machine machine{layout, store::IfMissing::kCreate};
  Ledger ledger{layout, store::IfMissing::kFail};
};

class LocalTest : public testing::Test, public LocalPlatform {
 protected:
  [[nodiscard]] std::size_t ProcessCount() const { return FindProcesses(OfThisService()).size(); }

  [[nodiscard]] fs::path LogFile(Epoch epoch, const std::string& extension = ".log") const {
    return layout.ReplicaLogs() / ("r" + std::to_string(epoch) + extension);
  }

  // A listener with a child, one in a session of its own, and one that was orphaned there.
  static std::string Family() {
    return "sleep 99 & setsid sleep 99 & (setsid sleep 99 &); " + kListen;
  }
  static constexpr std::size_t kFamilySize = 4;

  net::Loop loop;
};

}  // namespace muster::engine
