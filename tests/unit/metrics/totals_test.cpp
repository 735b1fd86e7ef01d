#include <chrono>
#include <memory>
#include <string>

#include <gtest/gtest.h>

#include "metrics/control_totals.h"
#include "metrics/request_totals.h"
#include "metrics/traffic_history.h"

namespace muster::metrics {
namespace {

using std::chrono::seconds;

const DeploymentKey kModel{"shop", "Model"};

protocol::MeterReport ReportOf(int replies, int status = 200, int queued = 0) {
  protocol::DeploymentMeter meter{.app = "shop", .deployment = "Model", .queued = queued};
  for (int i = 0; i < replies; ++i) meter.LatenciesOf({.status = status}).Observe(12);
  return {.span = seconds(1), .deployments = {meter}};
}

protocol::ClusterStatus StatusWith(const std::string& deployment) {
  protocol::ClusterStatus status;
  protocol::AppStatus& app = status.apps.emplace_back();
  app.submission.config.name = "shop";
  app.deployments.emplace_back().target.launch.deployment = deployment;
  return status;
}

Scene SceneOf(const protocol::ClusterStatus& status, const ClusterId& id = "a") {
  return {.clusters = {{{.id = id}, std::make_shared<const protocol::ClusterStatus>(status)}},
          .routes = {{"shop", "/"}}};
}

TEST(RequestTotalsTest, SumsGatewaysAndKeepsTheCountsOfOneThatIsLost) {
  RequestTotals totals;
  totals.Add("one", ReportOf(1, 200, 9));
  totals.Add("one", ReportOf(2, 200, 3));
  totals.Add("two", ReportOf(4, 200, 4));
  const protocol::DeploymentMeter& total = totals.deployments().at(kModel);
  EXPECT_EQ(total.queued, 7);
  totals.Lose("one");
  EXPECT_EQ(total.queued, 4);
  EXPECT_EQ(total.replies.at(0).latencies.Count(), 7);
}

TEST(RequestTotalsTest, ADeploymentGoesOnlyOnceItIsKnownToBeGone) {
  RequestTotals totals;
  totals.Add("one", ReportOf(1));
  totals.KeepOnly(SceneOf(StatusWith("Model")));
  totals.KeepOnly({.routes = {{"shop", "/"}}});  // Suspended.
  EXPECT_TRUE(totals.deployments().contains(kModel));
  totals.KeepOnly(SceneOf(StatusWith("Renamed")));
  EXPECT_TRUE(totals.deployments().empty());
}

TEST(ControlTotalsTest, CountsGoOnFromOneControllerAndClusterToTheNext) {
  ControlTotals totals;
  const auto observe = [&](const ClusterId& cluster, Term term, int retries) {
    protocol::ClusterStatus status{.term = term};
    status.tasks.retries_total = retries;
    totals.Observe(SceneOf(status, cluster));
    return totals.CountOf(ControlTotals::kTaskRetries);
  };
  EXPECT_EQ(observe("a", 1, 2), 2);
  EXPECT_EQ(observe("a", 1, 3), 3);
  EXPECT_EQ(observe("a", 2, 5), 8);
  EXPECT_EQ(observe("b", 2, 5), 13);
}

TEST(TrafficHistoryTest, IsBoundedAndSharesOutTheStepsThatWereMissed) {
  RequestTotals totals;
  TrafficHistory history{Time()};
  const auto add = [&](const protocol::MeterReport& report) {
    totals.Add("one", report);
    history.Add(report);
  };
  history.Advance(Time(seconds(5)), totals);
  add(ReportOf(30));
  add(ReportOf(10, 503, 2));
  history.Advance(Time(seconds(16)), totals);

  const TrafficPoint busy{.rate = 4, .errors = 1, .p50_ms = 12.5, .p99_ms = 14.95, .queued = 2};
  EXPECT_EQ(history.PointsOf(kModel), (std::vector{TrafficPoint(), busy, busy}));
  EXPECT_EQ(history.PointsOf({"shop", "Idle"}), std::vector<TrafficPoint>(3));
  EXPECT_EQ(history.end(), Time(seconds(15)));

  history.Advance(Time(std::chrono::years(1)), totals);
  EXPECT_EQ(history.PointsOf(kModel),
            std::vector(TrafficHistory::kMostSteps, TrafficPoint{.queued = 2}));
}

TEST(TrafficHistoryTest, WhatPiledUpWithNoOperatorMakesNoPeak) {
  RequestTotals totals;
  TrafficHistory history{Time()};
  protocol::MeterReport report = ReportOf(1000);
  report.span = seconds(600);
  totals.Add("one", report);
  history.Add(report);
  history.Advance(Time(seconds(5)), totals);
  EXPECT_EQ(history.PointsOf(kModel), std::vector<TrafficPoint>(1));
}

}  // namespace
}  // namespace muster::metrics
