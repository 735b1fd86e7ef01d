// Drives an engine with real runners, and gathers what it says.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "engine/engine.h"
#include "net/loop.h"

namespace muster::engine {

// What an engine runs on. It starts with two nodes of one CPU each, and ends all runners
// when it is destroyed.
class Platform {
 public:
  virtual ~Platform() = default;
  virtual std::unique_ptr<Engine> Open(net::Loop& loop, const ClusterId& cluster, Term term,
                                       EngineHandlers handlers) = 0;
  virtual void Drain(const NodeName& name) = 0;
  virtual void Undrain(const NodeName& name) = 0;
  virtual void KillRunner(Epoch epoch, int member) = 0;

  std::vector<NodeName> nodes{"a", "b"};
};

inline const spec::Resources kOneCpu{{"CPU", spec::kResourceUnit}};

std::vector<protocol::Bundle> OneCpuEach(int members);

// One engine, as a controller of that term sees it.
class Rig {
 public:
  Rig(Platform& platform, net::Loop& loop, Term term = 1, const ClusterId& cluster = "one");

  Engine* operator->() { return engine_.get(); }

  // Runs the loop until `condition` holds. Throws after 60 s, or if the engine breaks first.
  void Until(const std::function<bool()>& condition);

  // Reserves, and waits until each runner has reported.
  std::vector<protocol::Seat> Hold(const protocol::ReservationRequest& request);

  // Holds a CPU under the orders' epoch, and sends them.
  void Launch(const protocol::Orders& orders);

  // The latest report of a member, once it has reached `phase`.
  protocol::Report Await(Epoch epoch, protocol::Phase phase, int member = 0);

  void ReleaseAndWait(Epoch epoch);

  protocol::Inventory inventory;
  std::vector<std::string> order;  // Of held, lost and gone: "held 1".
  std::map<Epoch, protocol::ReservationWaiting> waiting;
  std::map<Epoch, std::vector<protocol::Seat>> held;
  std::map<Epoch, protocol::ReservationHeld> holdings;
  std::map<Epoch, std::string> lost;  // The first reason.
  std::set<std::pair<Epoch, int>> lost_members;
  std::set<Epoch> gone;
  std::map<std::pair<Epoch, int>, protocol::RunnerReported> reports;
  std::vector<protocol::Drain> drains;
  std::optional<std::string> broken;

 private:
  void Note(const protocol::EngineEvent& event);

  net::Loop& loop_;
  std::unique_ptr<Engine> engine_;
};

// Runs `script` in a shell, which may end with kListen to become ready.
protocol::Orders Shell(Epoch epoch, const std::string& script);

inline const std::string kListen =
    "exec python3 -Sc \"import os, socket\n"
    "server = socket.create_server((os.environ['HOST'], int(os.environ['PORT'])))\n"
    "while True: server.accept()[0].close()\"";

// What every Engine must do. A kind of engine joins with INSTANTIATE_TEST_SUITE_P.
class EngineContract : public testing::TestWithParam<std::unique_ptr<Platform> (*)()> {
 protected:
  std::unique_ptr<Platform> platform = GetParam()();
  net::Loop loop;
};

}  // namespace muster::engine
