#include "gateway/meters.h"

#include <gtest/gtest.h>

#include "dispatcher_fixture.h"
#include "gateway/trace.h"

namespace muster::gateway {
namespace {

class MeteredDispatcherTest : public DispatcherTest {
 protected:
  void Answer(Request& request, int status) {
    Dispatcher::NoteReply(request, Head());
    dispatcher.CountReply(request, status);
    Serve(request);
  }

  protocol::MeterReport Read() {
    protocol::MeterReport report{.replicas = std::vector<protocol::ReplicaMeter>()};
    dispatcher.ReadMeters(report);
    return report;
  }
};

TEST_F(MeteredDispatcherTest, ARequestCountsOnlyForTheReplicaThatAnsweredIt) {
  Route({1, 2});
  Request& request = Submit();
  dispatcher.Retry(request, now);
  Pass(Duration(7));
  EXPECT_EQ(Read().ongoing_http, 1);
  Answer(request, 200);

  const protocol::MeterReport report = Read();
  ASSERT_EQ(report.replicas->size(), 1);
  EXPECT_EQ(report.replicas->front().served, 1);
  EXPECT_EQ(report.replicas->front().latencies.sum_ms, 7);
  EXPECT_EQ(report.ongoing_http, 0);
  EXPECT_EQ(dispatcher.Choose("/")->app->meter()->retries, 1);
  EXPECT_TRUE(Read().replicas->empty());
}

TEST(MetersTest, WhatADeletedDeploymentCountedIsReportedOnce) {
  Meters meters{Time()};
  const protocol::AppRoute route{.app = "a", .name = "Model"};
  meters.CountReply(meters.Of(route), {.status = 200}, std::chrono::microseconds(1500));
  protocol::MeterReport first;
  protocol::MeterReport second;
  meters.Take(first, Time());
  meters.Take(second, Time());
  ASSERT_EQ(first.deployments.size(), 1);
  EXPECT_EQ(first.deployments[0].replies.at(0).latencies.sum_ms, 1.5);
  EXPECT_TRUE(second.deployments.empty());
}

TEST(TraceTest, OnlyAWellFormedIdIsLogged) {
  const auto id_in = [](const std::string& traceparent) {
    Head head;
    head.Add("TraceParent", traceparent);
    return std::string(TraceIdOf(head));
  };
  const std::string id(32, 'a');
  EXPECT_EQ(id_in("00-" + id + "-00f067aa0ba902b7-01"), id);
  EXPECT_EQ(id_in("00-" + id), "");
  EXPECT_EQ(id_in("00-" + std::string(32, '0') + "-00f067aa0ba902b7-01"), "");
  EXPECT_EQ(id_in("00-" + std::string(32, '"') + "-00f067aa0ba902b7-01"), "");
}

}  // namespace
}  // namespace muster::gateway
