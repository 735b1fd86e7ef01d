#include "pod_operator/pod_log_book.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "pod_operator/pod_views.h"

namespace muster::service {
namespace {

class PodLogBookTest : public testing::Test {
 protected:
  // Replica "r1" runs in Pod "pod".
  void Start() {
    protocol::ClusterStatus cluster;
    cluster.apps.emplace_back().deployments.emplace_back().replicas = {{.id = "r1", .host = "ip"}};
    status.controllers["c"].status = std::make_shared<const protocol::ClusterStatus>(cluster);
    pods["pod"] = {.role = "replica", .address = "ip"};
    Review();
  }

  void Fail(const std::string& replica, const std::string& output, double time = 1) {
    events.push_back({.time = time,
                      .kind = "replica_failed",
                      .message = "A replica failed. Its last output:\n" + output,
                      .deployment = "D",
                      .ranks = {2, 3},
                      .replica_id = replica,
                      .replica_rank = 3,
                      .cause = "The process exited with status 3."});
  }

  void Review() { book.Review(status, pods, events, Time()); }
  api::LogInfo Info() { return book.Find("r1")->info; }
  std::string TextAfter(const std::string& cursor) {
    return LogTextAfter(cursor, book.Find("r1")->saved).text;
  }

  ServiceStatus status;
  PodsByName pods;
  std::deque<api::Event> events;
  PodLogBook book;
};

TEST_F(PodLogBookTest, TheEndOfALogOutlivesItsPod) {
  Start();
  EXPECT_EQ(book.TakeUnsaved(), nullptr);
  pods["pod"].terminating = true;
  Review();
  EXPECT_EQ(book.TakeUnsaved(), book.Find("r1"));
  EXPECT_EQ(book.TakeUnsaved(), nullptr);
  EXPECT_FALSE(Info().exit);
  book.Save("r1", "T1 " + std::string(PodLogBook::kSavedBytes, 'x') + "\nT2 two\nT3 three\n");
  pods.clear();
  Review();
  EXPECT_EQ(TextAfter(""), "two\nthree\n");
  EXPECT_EQ(TextAfter("T2"), "three\n");
  EXPECT_EQ(Info().end, "T3");
  EXPECT_FALSE(Info().exit.value().failed);
}

TEST_F(PodLogBookTest, APodThatWasKilledForMemorySaysSo) {
  Start();
  pods["pod"] = SightPod(kube::Json::parse(R"({"spec": {"containers": [{"name": "a"}]},
      "status": {"phase": "Failed", "containerStatuses":
        [{"name": "a", "state": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}}]}})"));
  Review();
  EXPECT_EQ(Info().exit.value().reason, "Its Pod failed: OOMKilled (exit code 137).");
  EXPECT_TRUE(Info().exit.value().out_of_memory);
}

TEST_F(PodLogBookTest, ANewOperatorLearnsOfADeathFromItsEventAndRepeatsNoLine) {
  Fail("r1", "one\ntwo");
  Review();
  EXPECT_EQ(Info().exit.value().reason, "The process exited with status 3.");
  EXPECT_EQ(Info().rank, 3);
  EXPECT_EQ(TextAfter(""), "one\ntwo\n");
  EXPECT_EQ(TextAfter("2026-01-01T00:00:00.000000000Z"), "");
}

TEST_F(PodLogBookTest, OnlyTheLatestDeathsAreKept) {
  for (int count = 1; count <= 150; ++count) Fail(std::to_string(count), "It died.", count);
  for (int round = 0; round < 2; ++round) {
    Review();
    EXPECT_EQ(book.List().size(), PodLogBook::kEndedKept);
    EXPECT_EQ(book.List().front().replica_id, "51");
  }
}

TEST(PodLogTest, ASecondWithMoreThanOnePieceIsReadToItsEnd) {
  const std::string line = std::string(kMaxPodLogBytes, 'x') + '\n';
  const std::string stamped = "T1 " + line + "T2 " + line + "T3 last\n";
  const api::LogText piece = LogTextAfter("T1", stamped);
  EXPECT_EQ(piece.cursor, "T2");
  EXPECT_TRUE(piece.more);
  EXPECT_EQ(LogTextAfter(piece.cursor, stamped).text, "last\n");
}

TEST(PodEventsTest, ACursorHoldsForAnOperatorThatHearsTheEventsAgain) {
  std::deque<api::Event> events{{.time = 9, .kind = "a", .cluster = "c"}, {.time = 11}};
  const std::string cursor = SelectEvents(events, {}).cursor;
  events = {{.time = 9, .kind = "a", .cluster = "c"},
            {.time = 9, .kind = "b", .cluster = "c"},
            {.time = 10, .kind = "c", .cluster = "c"}};
  const api::Events news = SelectEvents(events, {.after = cursor});
  ASSERT_EQ(news.events.size(), 2);
  EXPECT_EQ(news.events[0].kind, "b");
  EXPECT_THAT(SelectEvents(events, {.after = news.cursor}).events, testing::IsEmpty());
}

}  // namespace
}  // namespace muster::service
