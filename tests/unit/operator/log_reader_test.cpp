#include "operator/log_reader.h"

#include <gmock/gmock.h>

#include "../temp_folder.h"
#include "operator/event_reader.h"
#include "protocol/status.h"
#include "protocol/wire.h"
#include "service/refusal.h"

namespace muster::service {
namespace {

class LogTest : public testing::Test {
 protected:
  RotatedLog Log() { return RotatedLog(temp / "a.log"); }
  std::string Tail(std::size_t lines) { return Log().Read(Log().Tail(lines)).text; }

  TempFolder temp;
};

TEST_F(LogTest, AMissingLogIsEmpty) {
  EXPECT_EQ(Log().Read("").text, "");
  EXPECT_EQ(Tail(3), "");
}

TEST_F(LogTest, ATailSpansBothFiles) {
  temp.Append("a.1.log", "1\n2\n");
  temp.Append("a.log", "3\n");
  EXPECT_EQ(Tail(0), "");
  EXPECT_EQ(Tail(1), "3\n");
  EXPECT_EQ(Tail(2), "2\n3\n");
  EXPECT_EQ(Tail(9), "1\n2\n3\n");
  temp.Append("a.log", "unfinished");
  EXPECT_EQ(Tail(2), "3\nunfinished");
}

TEST_F(LogTest, EachUpdateOfAProgressBarIsALineOfATail) {
  temp.Append("a.log", "\r10%\r20%\r30%\r\ndone\r\n");
  EXPECT_EQ(Tail(3), "20%\r30%\r\ndone\r\n");
}

TEST_F(LogTest, ACursorSurvivesRotation) {
  temp.Append("a.log", "1\n");
  const std::string cursor = Log().Read("").cursor;
  EXPECT_EQ(cursor, Log().End());
  temp.Append("a.log", "2\n");
  fs::rename(temp / "a.log", temp / "a.1.log");
  temp.Append("a.log", "3\n");
  EXPECT_EQ(Log().Read(cursor).text, "2\n3\n");
  EXPECT_EQ(Log().Read("nonsense").text, "1\n2\n3\n");
  EXPECT_FALSE(Log().Read(cursor).gap);
  EXPECT_TRUE(Log().Read("nonsense").gap);
}

TEST_F(LogTest, ANewFileWithTheInodeOfAnOldOneIsAGap) {
  temp.Append("a.log", "1\n");
  const std::string cursor = Log().End();
  // The clock of files is coarse, and has to move on.
  do {
    temp.Append("clock", ".");
  } while (fs::last_write_time(temp / "clock") <= fs::last_write_time(temp / "a.log"));
  fs::remove(temp / "a.log");
  temp.Append("a.log", "8\n9\n");
  EXPECT_EQ(Log().Read(cursor).text, "8\n9\n");
  EXPECT_TRUE(Log().Read(cursor).gap);
}

TEST_F(LogTest, AnUnfinishedLineCanWaitUnlessItIsEndless) {
  const auto whole_lines = [&] {
    RotatedLog log = Log();
    log.DropUnfinishedLine();
    return log.Read("").text;
  };
  temp.Append("a.log", "10%");
  EXPECT_EQ(whole_lines(), "");
  temp.Append("a.log", "\r20%");
  EXPECT_EQ(whole_lines(), "10%\r");
  temp.Append("a.log", std::string(100'000, '.'));
  EXPECT_EQ(whole_lines().size(), 100'007);
}

TEST_F(LogTest, ReadingBackwardsYieldsEveryLineWhole) {
  std::string all;
  for (int count = 0; count < 100'000; ++count) all += std::to_string(count) + '\n';
  temp.Append("a.1.log", all.substr(0, 1000));
  temp.Append("a.log", all.substr(1000));
  Log().ReadBackwards([&](const std::string& piece) {
    EXPECT_TRUE(all == piece || all.ends_with('\n' + piece));
    all.resize(all.size() - piece.size());
    return true;
  });
  EXPECT_EQ(all, "");
}

TEST_F(LogTest, OurOwnFilesRotateAndKeepOneOlderFile) {
  LineFile file(temp / "own/a.log");
  const std::string line(std::size_t{1} << 20, 'x');
  for (int count = 0; count < 35; ++count) file.Append(line);
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(temp / "own"), {}),
              testing::UnorderedElementsAre(temp / "own/a.log", temp / "own/a.1.log"));
  EXPECT_LE(fs::file_size(temp / "own/a.1.log"), std::size_t{10} << 20);
}

TEST_F(LogTest, ALongLogComesInPiecesOfWholeLines) {
  const std::string line = std::string(99'999, 'x') + '\n';
  for (int count = 0; count < 15; ++count) temp.Append("a.log", line);
  const api::LogText first = Log().Read("");
  const api::LogText second = Log().Read(first.cursor);
  EXPECT_EQ(first.text.size(), 10 * line.size());
  EXPECT_TRUE(first.more);
  EXPECT_EQ(second.text.size(), 5 * line.size());
  EXPECT_FALSE(second.more);
  EXPECT_EQ(Tail(3).size(), 3 * line.size());
}

TEST_F(LogTest, AReplicaIdCannotLeaveTheLogFolder) {
  temp.Append("state/logs/other.json", "{}");
  fs::create_directory(temp / "state/logs/replicas");
  EXPECT_THROW(OpenReplicaLog(protocol::Layout(temp / "state"), "../other"), Refusal);
}

TEST_F(LogTest, ATornEventHidesNoOther) {
  const auto line = [](const char* kind) {
    return protocol::Encode(protocol::Event{.kind = kind}) + '\n';
  };
  temp.Append("state/logs/events.log", line("a") + line("b") + "{\"kind\n" + line("c"));
  const auto events = ReadEvents(protocol::Layout(temp / "state"), {.tail = 2}).events;
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0].kind, "b");
  EXPECT_EQ(events[1].kind, "c");
}

TEST_F(LogTest, TheEventsOfAllClustersAreMergedByTime) {
  const auto line = [](int time) {
    return protocol::Encode(protocol::Event{.time = Time(std::chrono::seconds(time))}) + '\n';
  };
  temp.Append("state/logs/events.log", line(1) + line(4));
  temp.Append("state/logs/clusters/a/events.log", line(2) + line(5));
  temp.Append("state/logs/clusters/b/events.log", line(3));
  std::vector<std::string> clusters;
  for (const api::Event& event : ReadEvents(protocol::Layout(temp / "state"), {.tail = 3}).events) {
    clusters.push_back(event.cluster);
  }
  EXPECT_THAT(clusters, testing::ElementsAre("b", "", "a"));
}

TEST_F(LogTest, AnEventCursorHoldsThroughRotationAndNewClusters) {
  const auto line = [](const char* kind, int rank = 1) {
    return protocol::Encode(protocol::Event{.kind = kind, .ranks = {0, rank}}) + '\n';
  };
  LogQuery query{.rank = 1};
  const auto news = [&] {
    const api::Events page = ReadEvents(protocol::Layout(temp / "state"), query);
    query.after = page.cursor;
    std::string kinds;
    for (const api::Event& event : page.events) kinds += event.kind;
    return kinds;
  };
  EXPECT_EQ(news(), "");
  temp.Append("state/logs/events.log", line("a") + line("x", 2) + line("b").substr(0, 9));
  EXPECT_EQ(news(), "a");
  temp.Append("state/logs/events.log", line("b").substr(9));
  fs::rename(temp / "state/logs/events.log", temp / "state/logs/events.1.log");
  temp.Append("state/logs/events.log", line("c"));
  temp.Append("state/logs/clusters/new/events.log", line("d"));
  EXPECT_EQ(news(), "bcd");
  EXPECT_EQ(news(), "");
}

TEST(RequestLinesTest, AShortIdCountsOnlyAsATagOrAKey) {
  const std::string own = "a request_id=7\n{\"request_id\": \"7\"}\n";
  EXPECT_EQ(LinesOfRequest("7 apples\nb request_id=77\n" + own, "7", LogFormat::kReplica), own);
  EXPECT_EQ(LinesOfRequest("a request_id=\"x y\"", "x y", LogFormat::kReplica),
            "a request_id=\"x y\"\n");
  EXPECT_EQ(LinesOfRequest("got 0123456789abcdef.\nno\n", "0123456789abcdef", LogFormat::kReplica),
            "got 0123456789abcdef.\n");
}

TEST(RequestLinesTest, TheAccessLogTellsWhenAndWhere) {
  const std::string log =
      R"(1970-01-02T00:00:01.250Z 10.0.0.1 "a\"b" "my app" "GET" "/ \"" 200 9 2000.000ms r1)"
      "\n"
      R"(1970-01-02T00:00:09.000Z 10.0.0.1 "other" "GET" "GET" "/" 200 9 1.000ms r1)"
      "\n";
  const LoggedRequest request = FindRequest(log, "a\"b").value();
  EXPECT_EQ(request.app, "my app");
  EXPECT_EQ(request.began, 86'399.25);
  EXPECT_EQ(request.ended, 86'401.25);
  EXPECT_FALSE(FindRequest(log, "GET"));

  const LogQuery query{.request = request};
  EXPECT_TRUE(query.Wants(api::Event{.time = 86'450, .app = "my app"}));
  EXPECT_TRUE(query.Wants(api::Event{.time = 86'350}));
  EXPECT_FALSE(query.Wants(api::Event{.time = 86'400, .app = "another"}));
  EXPECT_FALSE(query.Wants(api::Event{.time = 86'470, .app = "my app"}));
}

TEST_F(LogTest, OnlyTheLatestDeletedClustersKeepTheirLogs) {
  const protocol::Layout layout(temp / "state");
  for (std::size_t age = 0; age < kDeletedClusterLogsKept + 2; ++age) {
    const std::string log = "state/logs/clusters/" + std::to_string(age) + "/controller.log";
    temp.Append(log, "");
    fs::last_write_time(temp / log, fs::file_time_type::clock::now() - std::chrono::hours(age));
  }
  PruneClusterLogs(layout, {.clusters = {{.id = "11"}}});
  EXPECT_TRUE(fs::exists(layout.ClusterLogs() / "9"));
  EXPECT_FALSE(fs::exists(layout.ClusterLogs() / "10"));
  EXPECT_TRUE(fs::exists(layout.ClusterLogs() / "11"));
}

}  // namespace
}  // namespace muster::service
