// muster-core-bench: what one replica's exit and replacement costs the core, route update
// included, in a small and in a large deployment. Prints one line of JSON.
#include <algorithm>
#include <chrono>
#include <deque>
#include <random>

#include <fmt/core.h>

#include "base/error.h"
#include "core/cluster.h"
#include "sim/app_model.h"

namespace muster::sim {
namespace {

using protocol::Phase;

constexpr int kReplicasANode = 8;
constexpr int kReplacementsARound = 5000;
constexpr int kRounds = 9;

// The core, with surroundings that answer at once and do as little as they can.
class Rig {
 public:
  explicit Rig(int replicas) : holders_(replicas) {
    Settle(cluster_.Recover({}, {}, now_));
    Feed(core::GatewayConnected{"gateway"});
    Feed(protocol::Target{1, {SubmissionOf({.gangs = replicas}, 1)}});
  }

  // Microseconds a replacement, over one round.
  double Measure() {
    const auto start = std::chrono::steady_clock::now();
    for (int left = kReplacementsARound; left > 0; --left) ReplaceOne();
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    return took.count() / kReplacementsARound;
  }

 private:
  void ReplaceOne() {
    now_ += std::chrono::minutes(1);
    next_rank_ = static_cast<int>(random_() % holders_.size());
    const int rank = next_rank_;
    const Epoch old = holders_[rank];
    Feed(protocol::RunnerReported{.epoch = old, .report = {Phase::kExited, true}});
    Require(holders_[rank] > old, "the replacement is routed");
  }

  void Feed(const core::Input& input) { Settle(cluster_.Handle(input, now_)); }

  void Settle(const core::Step& first) {
    Answer(first);
    for (; !inbox_.empty(); inbox_.pop_front()) Answer(cluster_.Handle(inbox_.front(), now_));
  }

  void Answer(const core::Step& step) {
    for (const core::Command& command : step.commands) {
      std::visit([this](const auto& alternative) { Answer(alternative); }, command);
    }
  }

  void Answer(const core::Reserve& reserve) {
    const Epoch epoch = reserve.request.epoch;
    const int rank = reserve.request.group.empty() ? 0 : next_rank_++;
    // As the scheduler spreads them, and refills them on a node with room.
    const std::size_t node = rank % (holders_.size() / kReplicasANode);
    const protocol::Seat seat{fmt::format("node-{}", node), "10.0.0.1", 8000};
    inbox_.emplace_back(protocol::ReservationHeld{epoch, {seat}, {seat.node}});
    inbox_.emplace_back(protocol::RunnerReported{.epoch = epoch, .reconnected = true});
  }

  void Answer(const core::SendOrders& to) {
    protocol::Report report{
        .phase = Phase::kReady, .was_ready = true, .applied = to.orders.settings};
    if (to.orders.job == protocol::Job::kImport) {
      report = {.phase = Phase::kExited, .description = DescriptionOf(Pipeline::kAlone)};
    }
    inbox_.emplace_back(protocol::RunnerReported{.epoch = to.epoch, .report = report});
  }

  void Answer(const core::SendRoutes& to) {
    for (const protocol::SlotRoute& route : to.update.slots) holders_[route.slot] = route.epoch;
    inbox_.emplace_back(core::GatewayConfirmed{to.gateway, {to.update.term, to.update.sequence}});
  }

  void Answer(const core::Release& release) {
    inbox_.emplace_back(protocol::ReservationGone{release.epoch});
  }

  void Answer(const protocol::Event& /*unused*/) {}

  core::Cluster cluster_{"bench", 1, {"gateway"}};
  Time now_;
  std::deque<core::Input> inbox_;
  std::vector<Epoch> holders_;  // As the gateway has them.
  int next_rank_ = 0;           // Of the next reservation.
  std::mt19937 random_{std::random_device()()};
};

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace
}  // namespace muster::sim

int main() {
  namespace sim = muster::sim;
  sim::Rig small(1000);
  sim::Rig large(100'000);
  std::vector<double> small_us;
  std::vector<double> large_us;
  for (int round = 0; round < sim::kRounds; ++round) {
    small_us.push_back(small.Measure());
    large_us.push_back(large.Measure());
  }
  fmt::print("{{\"small_us\": {:.2f}, \"large_us\": {:.2f}}}\n", sim::Median(small_us),
             sim::Median(large_us));
}
