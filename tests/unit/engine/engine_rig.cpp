#include "engine_rig.h"

#include "base/error.h"
#include "base/overloaded.h"

namespace muster::engine {

using namespace std::chrono_literals;

std::vector<protocol::Bundle> OneCpuEach(int members) {
  std::vector<protocol::Bundle> bundles(members, {kOneCpu});
  for (int member = 0; member < members; ++member) bundles[member].member = member;
  return bundles;
}

Rig::Rig(Platform& platform, net::Loop& loop, Term term, const ClusterId& cluster)
    : loop_(loop),
      engine_(platform.Open(loop, cluster, term,
                            {.on_event = [this](const auto& event) { Note(event); },
                             .on_broken = [this](const auto& reason) { broken = reason; }})) {
  inventory = engine_->Recover();
  for (const auto& reservation : inventory.held) Note(reservation);
  for (const auto& reservation : inventory.lost) Note(reservation);
  order.clear();
  drains = inventory.drains;
}

void Rig::Until(const std::function<bool()>& condition) {
  const Time deadline = loop_.Now() + 60s;
  net::Timer pause(loop_);
  while (!condition()) {
    if (broken) throw Error("the engine broke: " + *broken);
    if (loop_.Now() > deadline) throw Error("timed out after " + testing::PrintToString(order));
    pause.After(2ms, [&] { loop_.Stop(); });
    loop_.Run();
  }
}

std::vector<protocol::Seat> Rig::Hold(const protocol::ReservationRequest& request) {
  engine_->Reserve(request);
  for (int member = 0; member <= request.bundles.back().member; ++member) {
    Until([&] { return reports.contains({request.epoch, member}); });
  }
  return held.at(request.epoch);
}

void Rig::Launch(const protocol::Orders& orders) {
  Hold({orders.identity.epoch, OneCpuEach(1), "group"});
  engine_->Send(orders.identity.epoch, 0, orders);
}

protocol::Report Rig::Await(Epoch epoch, protocol::Phase phase, int member) {
  const std::pair key(epoch, member);
  Until([&] { return reports.contains(key) && reports[key].report.phase >= phase; });
  const protocol::Report& report = reports[key].report;
  EXPECT_EQ(report.phase, phase) << report.failure;
  return report;
}

void Rig::ReleaseAndWait(Epoch epoch) {
  engine_->Release(epoch);
  Until([&] { return gone.contains(epoch); });
}

void Rig::Note(const protocol::EngineEvent& event) {
  std::visit(Overloaded{
                 [&](const protocol::ReservationWaiting& told) { waiting[told.epoch] = told; },
                 [&](const protocol::NodesDraining& told) { drains = told.drains; },
                 [&](const protocol::ReservationHeld& told) {
                   order.push_back("held " + std::to_string(told.epoch));
                   held[told.epoch] = told.seats;
                   holdings[told.epoch] = told;
                 },
                 [&](const protocol::ReservationLost& told) {
                   order.push_back("lost " + std::to_string(told.epoch));
                   lost.emplace(told.epoch, told.reason);
                   EXPECT_TRUE(lost_members.emplace(told.epoch, told.member).second);
                 },
                 [&](const protocol::ReservationGone& told) {
                   order.push_back("gone " + std::to_string(told.epoch));
                   gone.insert(told.epoch);
                 },
                 [&](const protocol::RunnerReported& told) {
                   EXPECT_TRUE(held.contains(told.epoch) && !gone.contains(told.epoch));
                   const auto [latest, first] =
                       reports.try_emplace({told.epoch, told.member}, told);
                   EXPECT_EQ(told.reconnected, first);
                   EXPECT_GE(told.report.phase, latest->second.report.phase);
                   latest->second = told;
                 },
             },
             event);
}

protocol::Orders Shell(Epoch epoch, const std::string& script) {
  return {
      .term = 1,
      .identity = {.app = "app", .replica = "r" + std::to_string(epoch), .epoch = epoch},
      .launch = {.deployment = "shell", .code = {.app_dir = "/"}, .command = {"sh", "-c", script}}};
}

}  // namespace muster::engine
