// What the dispatcher tells controllers about load, and when.
#include <chrono>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "dispatcher_fixture.h"

namespace muster::gateway {
namespace {

using std::chrono_literals::operator""ms;
using testing::ElementsAre;
using testing::IsEmpty;

class LoadTest : public DispatcherTest {
 protected:
  LoadTest() {
    apps[0].load_period = 100ms;
    Route({1}, 2);
    first_reports = Reports();
  }

  // Since the last call.
  std::vector<std::string> Reports() {
    std::vector<std::string> lines;
    for (const auto& [cluster, load] : std::exchange(loads, {})) {
      lines.push_back(fmt::format("{}/{}: {} over {}, now {}", cluster, load.app, load.mean,
                                  load.span.count(), load.ongoing));
    }
    return lines;
  }

  // An update that is not the first on its connection.
  void Change(std::vector<protocol::SlotRoute> slots = {}) {
    dispatcher.Apply({.cluster = "main", .apps = apps, .slots = std::move(slots)}, now);
  }

  std::vector<std::string> first_reports;
};

TEST_F(LoadTest, AnIdleApplicationReportsOnceAndSetsNoTimer) {
  EXPECT_THAT(first_reports, ElementsAre("main/a: 0 over 0, now 0"));
  Change();
  EXPECT_THAT(Reports(), IsEmpty());
  EXPECT_EQ(wake_time, std::nullopt);
}

TEST_F(LoadTest, WeighsQueuedAndRunningRequestsByTimeAndThenFallsSilent) {
  Pass(1234ms);
  Request& first = Submit();
  Pass(50ms);
  Request& second = Submit();
  Request& queued = Submit();
  Pass(75ms);
  for (Request* request : {&queued, &second, &first}) Serve(*request);
  Pass(1000ms);
  EXPECT_THAT(Reports(), ElementsAre("main/a: 2 over 100, now 3", "main/a: 0.75 over 100, now 0",
                                     "main/a: 0 over 100, now 0"));
  EXPECT_EQ(wake_time, std::nullopt);
}

TEST_F(LoadTest, ARequestTooQuickForTheClockIsStillLoad) {
  Serve(Submit());
  Pass(100ms);
  EXPECT_THAT(Reports(), ElementsAre("main/a: 0.01 over 100, now 0"));
}

TEST_F(LoadTest, TheFirstRequestToWaitAtZeroIsReportedAtOnce) {
  Change({{.app = "a"}});
  const Request& first = Submit();
  Submit();
  EXPECT_THAT(Reports(), ElementsAre("main/a: 1 over 0, now 1"));
  Pass(100ms);
  EXPECT_THAT(Reports(), ElementsAre("main/a: 2 over 100, now 2"));
  Change({{.app = "a", .epoch = 2, .endpoints = {{}}}});
  EXPECT_EQ(first.epoch(), 2);
  EXPECT_THAT(Reports(), IsEmpty());
}

TEST_F(LoadTest, TheLastReplicaLeavingAQueueIsReportedAtOnceWithWhatStillRunsOnIt) {
  for (int count = 0; count < 3; ++count) Submit();
  Pass(10ms);
  Change({{.app = "a"}});
  EXPECT_THAT(Reports(), ElementsAre("main/a: 3 over 10, now 3"));
}

TEST_F(LoadTest, ARequestThatReturnsFromTheLastReplicaIsReportedAtOnce) {
  Request& request = Submit();
  Change({{.app = "a"}});
  EXPECT_THAT(Reports(), IsEmpty());
  dispatcher.Retry(request, now);
  EXPECT_THAT(Reports(), ElementsAre("main/a: 1 over 0, now 1"));
}

TEST_F(LoadTest, ANewConnectionOrPeriodIsToldAtOnceAndNoPeriodEndsTheReports) {
  Submit();
  Pass(10ms);
  Route({1}, 2);
  Pass(20ms);
  apps[0].load_period = 30ms;
  Change();
  Pass(40ms);
  apps[0].load_period.reset();
  Change();
  Pass(1000ms);
  EXPECT_THAT(Reports(), ElementsAre("main/a: 1 over 10, now 1", "main/a: 1 over 20, now 1",
                                     "main/a: 1 over 30, now 1"));
  EXPECT_EQ(wake_time, std::nullopt);
}

TEST_F(LoadTest, EachClusterHearsOfItsOwnRequests) {
  Route({}, 1, "next");
  Reports();
  for (int count = 0; count < 3; ++count) Submit();
  Pass(50ms);
  Split({.active = "next", .retiring = {"main"}});
  Pass(50ms);
  EXPECT_THAT(Reports(), ElementsAre("next/a: 1 over 0, now 1", "main/a: 2.5 over 100, now 2"));
}

}  // namespace
}  // namespace muster::gateway
