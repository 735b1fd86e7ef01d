#include "gateway/dispatcher.h"

#include <algorithm>
#include <deque>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gateway/limits.h"

namespace muster::gateway {
namespace {

using protocol::AppRoute;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Request final : public Ticket {
 public:
  void OnAssigned(const Replica& /*replica*/) override {}
  void OnRejected(std::string_view reason) override { rejection = reason; }

  // Of its replica, or 0.
  [[nodiscard]] Epoch epoch() const { return replica() == nullptr ? 0 : replica()->epoch; }

  std::string rejection;
};

class DispatcherTest : public testing::Test {
 protected:
  DispatcherTest() { dispatcher_.Activate("main"); }

  // Each epoch is one replica, in the slot of its position.
  void Route(const std::vector<Epoch>& epochs, int room = 1, const ClusterId& cluster = "main") {
    protocol::RouteUpdate update{.cluster = cluster, .complete = true, .apps = apps_};
    for (const Epoch epoch : epochs) {
      update.slots.push_back({.app = "a",
                              .slot = static_cast<int>(update.slots.size()),
                              .epoch = epoch,
                              .endpoints = {{.max_ongoing_requests = room}}});
    }
    ASSERT_TRUE(dispatcher_.Apply(update));
  }

  Request& Submit() {
    dispatcher_.Submit(requests_.emplace_back(), apps_.at(0));
    return requests_.back();
  }

  void Serve(Request& request) { dispatcher_.Finish(request, Outcome::kServed, now_); }

  // Returns how long that was.
  Duration WaitForWake() {
    const Duration waited = wake_time_ - now_;
    now_ = wake_time_;
    dispatcher_.Wake(now_);
    return waited;
  }

  std::vector<AppRoute> apps_ = {{.prefix = "/", .app = "a"}};
  std::deque<Request> requests_;
  Time now_;
  Time wake_time_;
  std::vector<Epoch> retired_;
  int drained_ = 0;
  Dispatcher dispatcher_{{
      .on_retired = [this](const Replica& replica) { retired_.push_back(replica.epoch); },
      .on_drained = [this](const ClusterId&) { ++drained_; },
      .wake_at = [this](Time time) { wake_time_ = time; },
  }};
};

TEST_F(DispatcherTest, RotatesAmongIdleReplicas) {
  Route({1, 2, 3});
  std::vector<Epoch> chosen;
  for (int turn = 0; turn < 6; ++turn) {
    chosen.push_back(Submit().epoch());
    Serve(requests_.back());
  }
  EXPECT_THAT(chosen, ElementsAre(1, 2, 3, 1, 2, 3));
}

TEST_F(DispatcherTest, FillsANewReplicaUntilItIsLevel) {
  Route({1}, 5);
  Submit();
  Submit();
  Route({1, 2}, 5);
  EXPECT_EQ(Submit().epoch(), 2);
  EXPECT_EQ(Submit().epoch(), 2);
  EXPECT_EQ(Submit().epoch(), 1);
}

TEST_F(DispatcherTest, ARaisedLimitMovesTheQueue) {
  Route({1});
  Submit();
  const Request& queued = Submit();
  EXPECT_EQ(queued.epoch(), 0);
  Route({1}, 2);
  EXPECT_EQ(queued.epoch(), 1);
  EXPECT_THAT(retired_, IsEmpty());
}

TEST_F(DispatcherTest, AQueueWithNoLimitOfItsOwnIsStillBounded) {
  Route({});
  for (std::size_t queued = 0; queued < kDefaultMaxQueued; ++queued) {
    ASSERT_EQ(Submit().rejection, "");
  }
  EXPECT_THAT(Submit().rejection, HasSubstr("max_queued_requests=10000"));
}

TEST_F(DispatcherTest, RetriedRequestsReturnInOrderEvenToAFullQueue) {
  apps_[0].max_queued_requests = 1;
  Route({1}, 2);
  Request& first = Submit();
  Request& second = Submit();
  const Request& third = Submit();
  dispatcher_.Retry(second, now_);
  dispatcher_.Retry(first, now_);
  Route({2});
  EXPECT_EQ(first.epoch(), 2);
  Serve(first);
  EXPECT_EQ(second.epoch(), 2);
  Serve(second);
  EXPECT_EQ(third.epoch(), 2);
}

TEST_F(DispatcherTest, AvoidsAFailingReplicaLongerEachTimeUntilItServes) {
  Route({1});
  Request& request = Submit();
  std::vector<Duration::rep> pauses;
  for (int failure = 0; failure < 9; ++failure) {
    dispatcher_.Retry(request, now_);
    ASSERT_EQ(request.epoch(), 0);
    pauses.push_back(WaitForWake().count());
    ASSERT_EQ(request.epoch(), 1);
  }
  EXPECT_THAT(pauses, ElementsAre(2, 4, 8, 16, 32, 64, 128, 250, 250));
  Serve(request);
  dispatcher_.Retry(Submit(), now_);
  EXPECT_EQ(WaitForWake(), kFirstAvoidance);
}

TEST_F(DispatcherTest, AReplicaThatComesBackKeepsItsCount) {
  Route({1});
  Request& running = Submit();
  Route({});
  EXPECT_THAT(retired_, ElementsAre(1));
  EXPECT_THAT(dispatcher_.Draining("main"), ElementsAre(1));
  Route({1});
  EXPECT_THAT(dispatcher_.Draining("main"), IsEmpty());
  const Request& queued = Submit();
  EXPECT_EQ(queued.epoch(), 0);
  Serve(running);
  EXPECT_EQ(queued.epoch(), 1);
}

TEST_F(DispatcherTest, AnUnavailableApplicationServesWhileItHasAReplica) {
  apps_[0].unavailable = "It failed.";
  Route({1});
  EXPECT_EQ(Submit().epoch(), 1);
  const Request& queued = Submit();
  EXPECT_EQ(queued.rejection, "");
  Route({});
  EXPECT_EQ(queued.rejection, "It failed.");
  EXPECT_EQ(Submit().rejection, "It failed.");
}

TEST_F(DispatcherTest, ADeletedApplicationDrainsAndAnswersItsQueue) {
  Route({1});
  Request& running = Submit();
  const Request& queued = Submit();
  apps_.clear();
  Route({});
  EXPECT_THAT(queued.rejection, HasSubstr("was deleted"));
  EXPECT_THAT(dispatcher_.Draining("main"), ElementsAre(1));
  dispatcher_.Retry(running, now_);
  EXPECT_THAT(running.rejection, HasSubstr("was deleted"));
  EXPECT_EQ(drained_, 1);
}

TEST_F(DispatcherTest, ClustersAreFencedAndDrainApart) {
  Route({1});
  Route({1}, 1, "next");
  Submit();
  const Request& queued = Submit();
  dispatcher_.Activate("next");
  EXPECT_EQ(queued.replica()->cluster, "next");
  Route({});
  EXPECT_THAT(dispatcher_.Draining("main"), ElementsAre(1));
  EXPECT_THAT(dispatcher_.Draining("next"), IsEmpty());
  EXPECT_TRUE(dispatcher_.Apply({.cluster = "main", .term = 2}));
  EXPECT_FALSE(dispatcher_.Apply({.cluster = "main", .term = 1}));
  EXPECT_TRUE(dispatcher_.Apply({.cluster = "next", .term = 1}));
}

TEST_F(DispatcherTest, RandomHistoriesKeepLimitsAndReportDrainingExactly) {
  constexpr int kRoom = 2;
  std::mt19937 random(1);
  std::vector<Epoch> routed;
  std::vector<Request*> open;
  Route(routed);
  for (int step = 0; step < 5000; ++step) {
    const auto action = random() % 8;
    if (action == 0) {
      routed = {1, 2, 3, 4, 5};
      std::ranges::shuffle(routed, random);
      routed.resize(random() % 4);
      Route(routed, kRoom);
    } else if (action <= 3 && open.size() < 12) {
      open.push_back(&Submit());
    } else if (!open.empty()) {
      Request* request = open[random() % open.size()];
      if (action == 7 && request->epoch() != 0) {
        dispatcher_.Retry(*request, now_);
        now_ += kLongestAvoidance;
        dispatcher_.Wake(now_);
      } else {
        Serve(*request);
        std::erase(open, request);
      }
    }

    std::map<Epoch, int> load;
    for (const Request* request : open) ++load[request->epoch()];
    const bool some_wait = load.erase(0) > 0;
    std::vector<Epoch> draining;
    for (const auto& [epoch, count] : load) {
      ASSERT_LE(count, kRoom);
      if (std::ranges::count(routed, epoch) == 0) draining.push_back(epoch);
    }
    ASSERT_EQ(dispatcher_.Draining("main"), draining);
    for (const Epoch epoch : routed) ASSERT_TRUE(!some_wait || load[epoch] == kRoom);
  }
}

}  // namespace
}  // namespace muster::gateway
