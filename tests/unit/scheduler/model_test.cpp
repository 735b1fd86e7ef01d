// Compares the scheduler, with its queues and caches, to one that tries every request every time.
#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "scheduler/scheduler.h"

namespace muster::scheduler {
namespace {

using protocol::ReservationRequest;
using spec::kResourceUnit;

class PlainScheduler {
 public:
  void SetNodes(const std::vector<Node>& nodes) { nodes_ = nodes; }

  void Reserve(const ReservationRequest& request) {
    if (booked_.contains(request.epoch)) return;
    const auto earlier = std::ranges::find(waiting_, request.epoch, &ReservationRequest::epoch);
    (earlier == waiting_.end() ? waiting_.emplace_back() : *earlier) = request;
  }

  void Release(Epoch epoch) {
    if (booked_.erase(epoch) > 0) released_.insert(epoch);
    std::erase_if(waiting_, [&](const auto& request) { return request.epoch == epoch; });
  }

  void Decide() {
    const auto is_released = [&](Epoch epoch) { return released_.contains(epoch); };
    for (const bool claimants_only : {true, false}) {
      for (const ReservationRequest& request : std::vector(waiting_)) {
        if (claimants_only && std::ranges::none_of(request.replaces, is_released)) continue;
        Room room = BookedRoom();
        const Placement placement = Place(DemandOf(request), room, ReplacedBy(request));
        if (!std::holds_alternative<Placed>(placement)) continue;
        Release(request.epoch);
        booked_[request.epoch] = std::get<Placed>(placement);
      }
    }
    released_.clear();
  }

  [[nodiscard]] std::map<Epoch, Diagnosis> Diagnoses() const {
    std::map<Epoch, Diagnosis> diagnoses;
    Room room = BookedRoom();
    for (const ReservationRequest& request : waiting_) {
      const auto blocked = std::get<Blocked>(Place(DemandOf(request), room));
      diagnoses[request.epoch] = Diagnose(DemandOf(request), blocked, ReplacedBy(request), room);
    }
    return diagnoses;
  }

  [[nodiscard]] const std::map<Epoch, Placed>& booked() const { return booked_; }

 private:
  [[nodiscard]] std::vector<Share> ReplacedBy(const ReservationRequest& request) const {
    std::vector<Share> replaced;
    for (const auto& [epoch, shares] : booked_) {
      if (std::ranges::count(request.replaces, epoch) == 0) continue;
      replaced.insert(replaced.end(), shares.begin(), shares.end());
    }
    return replaced;
  }

  static Demand DemandOf(const ReservationRequest& request) {
    return {request.bundles, request.group, request.max_per_node};
  }

  [[nodiscard]] Room BookedRoom() const {
    Room room;
    for (const Node& node : nodes_) room.emplace(node.name, node);
    for (const auto& [epoch, shares] : booked_) Take(room, shares);
    return room;
  }

  std::vector<Node> nodes_;
  std::vector<ReservationRequest> waiting_;
  std::map<Epoch, Placed> booked_;
  std::set<Epoch> released_;
};

void ExpectNothingOverbooked(const std::map<Epoch, Placed>& booked) {
  std::map<std::string, std::int64_t> cpus, devices, capped;
  for (const auto& [epoch, shares] : booked) {
    for (const Share& share : shares) {
      EXPECT_LE(cpus[share.node] += AmountOf(share.resources, "CPU"), 3 * kResourceUnit);
      EXPECT_LE(capped[share.node] += share.group == "capped" ? 1 : 0, 1);
      const std::int64_t gpus = AmountOf(share.resources, kGpu);
      EXPECT_EQ(std::ssize(share.gpus), (gpus + kResourceUnit - 1) / kResourceUnit);
      for (const int index : share.gpus) {
        EXPECT_LT(index, 2);
        EXPECT_LE(devices[share.node + std::to_string(index)] += std::min(gpus, kResourceUnit),
                  kResourceUnit);
      }
    }
  }
}

class SchedulerModelTest : public testing::TestWithParam<int> {
 protected:
  int Below(int bound) { return static_cast<int>(random_() % bound); }

  ReservationRequest AnyRequest() {
    const std::vector<spec::Resources> bundles{
        {{"CPU", 5'000}}, {{"CPU", 20'000}}, {{"GPU", 4'000}}, {{"CPU", 10'000}, {"GPU", 20'000}}};
    const bool capped = Below(3) == 0;
    ReservationRequest request{Below(25), std::vector(1 + Below(2), bundles[Below(4)]),
                               capped ? "capped" : "free", capped ? 1 : 0};
    for (int count = Below(3); count > 0; --count) request.replaces.push_back(Below(25));
    return request;
  }

  void Run(int steps) {
    Scheduler scheduler;
    PlainScheduler plain;
    std::map<Epoch, Placed> booked;
    std::map<Epoch, Diagnosis> told;
    for (int step = 0; step < steps && !HasFailure(); ++step) {
      if (step % 20 == 0) {
        std::vector<Node> nodes;
        for (const char* name : {"a", "b", "c"}) {
          nodes.push_back({name, {{"CPU", 30'000}, {"GPU", 20'000}}, Below(4) == 0});
        }
        std::vector<Booking> bookings;
        bookings.reserve(booked.size());
        for (const auto& [epoch, shares] : booked) bookings.push_back({epoch, shares});
        scheduler.Load(nodes, bookings);
        plain.SetNodes(nodes);
      }
      if (const ReservationRequest request = AnyRequest(); Below(2) == 0) {
        scheduler.Reserve(request);
        plain.Reserve(request);
      } else {
        scheduler.Release(request.epoch);
        plain.Release(request.epoch);
        booked.erase(request.epoch);
        told.erase(request.epoch);
      }
      if (Below(3) == 0) continue;

      const Decisions decisions = scheduler.Decide();
      plain.Decide();
      for (const auto& [epoch, shares] : decisions.granted) {
        booked[epoch] = shares;
        told.erase(epoch);
      }
      for (const auto& [epoch, relief, reason] : decisions.waiting) {
        const Diagnosis news{relief, reason};
        EXPECT_NE(std::exchange(told[epoch], news), news);
      }
      EXPECT_EQ(booked, plain.booked());
      EXPECT_EQ(told, plain.Diagnoses());
      ExpectNothingOverbooked(booked);
    }
  }

 private:
  std::mt19937 random_ = std::mt19937(GetParam());
};

TEST_P(SchedulerModelTest, DecidesAsAPlainSchedulerDoes) { Run(2'000); }

INSTANTIATE_TEST_SUITE_P(Seeds, SchedulerModelTest, testing::Range(0, 4));

}  // namespace
}  // namespace muster::scheduler
