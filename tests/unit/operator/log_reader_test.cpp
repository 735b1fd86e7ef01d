#include "operator/log_reader.h"

#include <gmock/gmock.h>

#include "../temp_folder.h"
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

TEST_F(LogTest, ACursorSurvivesRotation) {
  temp.Append("a.log", "1\n");
  const std::string cursor = Log().Read("").cursor;
  EXPECT_EQ(cursor, Log().End());
  temp.Append("a.log", "2\n");
  fs::rename(temp / "a.log", temp / "a.1.log");
  temp.Append("a.log", "3\n");
  EXPECT_EQ(Log().Read(cursor).text, "2\n3\n");
  EXPECT_EQ(Log().Read("nonsense").text, "1\n2\n3\n");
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
  const auto events = ReadEvents(protocol::Layout(temp / "state"), 3);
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
  for (const api::Event& event : ReadEvents(protocol::Layout(temp / "state"), 3)) {
    clusters.push_back(event.cluster);
  }
  EXPECT_THAT(clusters, testing::ElementsAre("b", "", "a"));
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
