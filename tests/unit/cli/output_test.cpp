#include <gmock/gmock.h>

#include "cli/progress.h"

namespace muster::cli {
namespace {

TEST(Terminal, UsersTextCannotCommandIt) {
  EXPECT_EQ(Plain("\x1b[1;31mred\x1b[0m"), "red");
  EXPECT_EQ(Plain("\x1b]0;title\x07\x1b[2J\b\x7f"), "\\x1b]0;title\\x07\\x1b[2J\\x08\\x7f");
  EXPECT_EQ(Plain("\xc2\x9b"
                  "2J"),
            "\\x9b2J");
  EXPECT_EQ(Plain("10%\r20%\r\n\tdéjà ©"), "10%\n20%\n\tdéjà ©");
  EXPECT_EQ(Plain("\x1b["), "\\x1b[");
  EXPECT_EQ(Plain("a\u202eb\u202c\u2067\u2069 שלום 🙂"), "a\\u202eb\\u202c\\u2067\\u2069 שלום 🙂");
  EXPECT_EQ(Plain("\x9b|\xc0\x9b|\xe2\x80"), "\\x9b|\\xc0\\x9b|\\xe2\\x80");
  EXPECT_EQ(OneLine("a\nb"), "a\\nb");
}

TEST(Terminal, ColumnsLineUpByCharacters) {
  EXPECT_EQ(Table({{"NAME", "N"}, {"é", "1", ""}}), "NAME  N\né     1\n");
}

class ProgressTest : public testing::Test {
 protected:
  ProgressTest() {
    app = {.status = "DEPLOYING", .route_prefix = "/chat"};
    Model() = {.status = "UPDATING", .target_num_replicas = 2};
  }

  api::Deployment& Model() { return app.deployments["Model"]; }

  api::Status status{.http = {.host = "127.0.0.1", .port = 80},
                     .clusters = {{.id = "c1",
                                   .role = "active",
                                   .has_latest_config = true,
                                   .traffic_percent = 100,
                                   .capacity_percent = 100}}};
  api::Application& app = status.clusters[0].applications["chat"];
  Progress progress{{}, {}};
};

TEST_F(ProgressTest, PrintsOnlyWhatChanged) {
  Model().replicas.assign(2, {.state = "STARTING", .waiting = "needs 1 GPU"});
  EXPECT_EQ(progress.Update(status).progress,
            "chat: DEPLOYING\n"
            "chat/Model: UPDATING, 0 of 2 replicas ready\n"
            "    2 replicas: needs 1 GPU\n");
  Model().replicas[0].pid = 7;
  EXPECT_EQ(progress.Update(status).progress, "");

  Model().replicas = {{.state = "RUNNING"}, {.state = "RUNNING", .outdated = true}};
  EXPECT_EQ(progress.Update(status).progress,
            "chat/Model: UPDATING, 1 of 2 replicas ready, 1 outdated still serving\n");

  Model().replicas[1].outdated = false;
  Model().status = "HEALTHY";
  app.status = "RUNNING";
  EXPECT_EQ(progress.Update(status).progress,
            "chat/Model: HEALTHY, 2 of 2 replicas ready\n"
            "chat: RUNNING at http://127.0.0.1:80/chat\n");

  status.clusters[0].applications.clear();
  EXPECT_EQ(progress.Update(status).progress, "chat: deleted\n");
  EXPECT_EQ(progress.Update(status).progress, "");
}

TEST_F(ProgressTest, AFailureShowsItsTracebackOnce) {
  progress.Update(status);
  Model().status = app.status = "DEPLOY_FAILED";
  Model().message = "Traceback:\nValueError: \x1b[2J";
  app.message = "Model failed: " + Model().message;
  const Progress::News news = progress.Update(status);
  EXPECT_EQ(news.progress, "");
  EXPECT_EQ(news.failures,
            "chat/Model: DEPLOY_FAILED, 0 of 2 replicas ready\n"
            "chat: DEPLOY_FAILED\n"
            "    Model failed: Traceback:\n"
            "    ValueError: \\x1b[2J\n");
  EXPECT_EQ(progress.Update(status).failures, "");
}

TEST_F(ProgressTest, AnEarlierReleasesFailureIsNotShown) {
  Model().status = "DEPLOY_FAILED";
  Model().message = "ValueError: old";
  app.message = "Importing the application.";
  EXPECT_EQ(progress.Update(status).progress, "chat: DEPLOYING\n    Importing the application.\n");

  app.status = "DEPLOY_FAILED";
  app.message = "SyntaxError: new";
  EXPECT_EQ(progress.Update(status).failures, "chat: DEPLOY_FAILED\n    SyntaxError: new\n");

  app.message = Model().message;
  EXPECT_THAT(progress.Update(status).failures, testing::HasSubstr("ValueError: old"));
}

TEST_F(ProgressTest, TheReportHasARowForEachReplica) {
  Model().replicas = {
      {.replica_id = "aaaa",
       .state = "RUNNING",
       .epoch = 3,
       .node = "n1",
       .pid = 42,
       .outdated = true},
      {.replica_id = "bbbb", .state = "STARTING", .rank = 1, .epoch = 4, .waiting = "needs 1 GPU"}};
  EXPECT_EQ(StatusReport(status, {}),
            "Muster on http://127.0.0.1:80 (revision 0)\n"
            "\n"
            "Cluster c1: active, 100% of traffic\n"
            "\n"
            "chat: DEPLOYING\n"
            "  Model: UPDATING, 0 of 2 replicas ready, 1 outdated still serving\n"
            "    RANK  REPLICA  STATE     NODE  EPOCH  PID\n"
            "    0     aaaa     RUNNING   n1    3      42   outdated\n"
            "    1     bbbb     STARTING  -     4      -    needs 1 GPU\n");
}

TEST_F(ProgressTest, TheReportGivesAReasonOnce) {
  app.message = Model().message = "No room for 2 replicas: needs 1 GPU";
  Model().replicas.assign(2, {.state = "STARTING", .waiting = "needs 1 GPU"});
  const std::string report = StatusReport(status, {});
  EXPECT_THAT(report, testing::HasSubstr(app.message));
  EXPECT_EQ(report.find("needs 1 GPU"), report.rfind("needs 1 GPU"));
}

TEST_F(ProgressTest, TheReportShowsGangsTheLoadAndTheCapacity) {
  status.target_capacity = 50;
  Model().load = 2.54;
  Model().replicas = {{.replica_id = "aaaa", .state = "RUNNING", .gang_id = "g7", .gang_rank = 1}};
  app.deployments["Idle"] = {.status = "HEALTHY"};
  EXPECT_THAT(StatusReport(status, {}),
              testing::EndsWith("Target capacity: 50%\n"
                                "\n"
                                "Cluster c1: active, 100% of traffic\n"
                                "\n"
                                "chat: DEPLOYING\n"
                                "  Idle: HEALTHY, scaled to zero\n"
                                "  Model: UPDATING, 1 of 2 replicas ready\n"
                                "    Autoscaling on a load of 2.5 ongoing requests.\n"
                                "    RANK  REPLICA  STATE    NODE  EPOCH  PID  GANG  GANG RANK\n"
                                "    0     aaaa     RUNNING  -     0      -    g7    1\n"));
}

}  // namespace
}  // namespace muster::cli
