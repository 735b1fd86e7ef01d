#include <gmock/gmock.h>

#include "cli/progress.h"
#include "cli/waiting.h"

namespace muster::cli {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class UpgradeTest : public testing::Test {
 protected:
  api::Cluster& Old() { return status.clusters[0]; }
  api::Cluster& New() { return status.clusters[1]; }

  void Promote() {
    Old().role = "retiring";
    New().role = "active";
    status.conditions.clear();
  }

  Release release{.revision = 2, .apps = {"chat"}};
  api::Status status{.revision = 2,
                     .http = {.host = "127.0.0.1", .port = 80},
                     .clusters = {{.id = "old",
                                   .role = "active",
                                   .ready = true,
                                   .traffic_percent = 75,
                                   .capacity_percent = 100,
                                   .revision = 1,
                                   .applications = {{"chat", {.status = "RUNNING"}}}},
                                  {.id = "new",
                                   .role = "pending",
                                   .purpose = "upgrade",
                                   .has_latest_config = true,
                                   .ready = true,
                                   .traffic_percent = 25,
                                   .capacity_percent = 50,
                                   .revision = 2,
                                   .applications = {{"chat", {.status = "RUNNING"}}}}},
                     .conditions = {{.type = "UpgradeInProgress", .holds = true}}};
};

TEST_F(UpgradeTest, IsDeployedOnlyOnceTheNewClusterIsActive) {
  EXPECT_FALSE(IsDeployed(status, release));
  Promote();
  EXPECT_TRUE(IsDeployed(status, release));
}

TEST_F(UpgradeTest, AStaleStatusProvesNothing) {
  Promote();
  EXPECT_FALSE(IsDeployed(status, {.revision = 3, .apps = {"chat", "added"}}));
  New().controller_error = "the controller does not answer";
  EXPECT_FALSE(IsDeployed(status, release));
}

TEST_F(UpgradeTest, FailsWhenTrafficReturns) {
  status.conditions = {{.type = "UpgradeFailed", .holds = true, .message = "Too many 5xx."}};
  EXPECT_THAT([&] { IsDeployed(status, release); }, ThrowsMessage<Error>(HasSubstr("many 5xx")));
}

TEST_F(UpgradeTest, ProgressTellsOfEachStepOnce) {
  Progress progress({}, {});
  progress.Update(status);
  New().capacity_percent = 75;
  EXPECT_EQ(progress.Update(status).progress,
            "Cluster new: pending (upgrade), 25% of traffic at 75% capacity\n");
  New() = {.id = "new", .role = "deleting", .has_latest_config = true, .controller_error = "gone"};
  EXPECT_EQ(progress.Update(status).progress, "Cluster new: deleting\n");
  EXPECT_EQ(progress.Update(status).progress, "");
}

TEST_F(UpgradeTest, TheReportShowsConditionsTimersAndSwitches) {
  status.conditions.push_back({.type = "Ready", .message = "No replica\x1b[2J serves."});
  status.conditions.push_back({.type = "Suspended"});
  Old().timers = {{.elapsed_s = 7.2, .limit_s = 300},
                  {.application = "chat", .elapsed_s = 60, .limit_s = 900, .paused = true}};
  status.switches = {{.kind = "failover", .from = "first", .to = "old", .reason = "it hung"}};
  const std::string report = StatusReport(status, {});

  EXPECT_THAT(report,
              HasSubstr("Conditions:\n"
                        "  UpgradeInProgress\n"
                        "  Not Ready: No replica\\x1b[2J serves.\n"
                        "\n"
                        "Cluster old: active, 75% of traffic\n"
                        "  The controller has been unreachable for 7 s of the 300 s allowed.\n"
                        "  Application 'chat' has been unhealthy for 60 s of the 900 s "
                        "allowed (the timer is paused).\n"));
  EXPECT_THAT(report, testing::EndsWith("  failover  first  old  it hung\n"));
}

}  // namespace
}  // namespace muster::cli
