#include "runner/oom_watch.h"

#include <gtest/gtest.h>

#include "../temp_folder.h"

namespace muster::runner {
namespace {

class OomWatchTest : public testing::Test {
 protected:
  void Put(const std::string& name, const std::string& text) {
    fs::remove(root / name);
    root.Append(name, text);
  }

  TempFolder root;
  OomWatch watch{root.path()};
};

TEST_F(OomWatchTest, AKillInACgroupOfVersionTwoCountsForTwoSamples) {
  Put("proc/self/cgroup", "0::/pods/a\n");
  Put("sys/fs/cgroup/pods/a/cgroup.procs", "1\n7\n");
  Put("sys/fs/cgroup/pods/a/memory.events", "max 4\noom 3\noom_kill 2\noom_group_kill 0\n");
  watch.Sample();
  EXPECT_EQ(watch.Recent(), OomKill::kNone);

  Put("sys/fs/cgroup/pods/a/memory.events", "max 9\noom 4\noom_kill 3\noom_group_kill 0\n");
  watch.Sample();
  EXPECT_EQ(watch.Recent(), OomKill::kInCgroup);
  Put("sys/fs/cgroup/pods/a/cgroup.procs", "1\n");
  EXPECT_EQ(watch.Recent(), OomKill::kOurs);
  watch.Sample();
  EXPECT_EQ(watch.Recent(), OomKill::kNone);
}

TEST_F(OomWatchTest, AContainerHasItsCgroupOfVersionOneAsTheRoot) {
  Put("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n");
  Put("sys/fs/cgroup/memory/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 0\n");
  watch.Sample();
  Put("sys/fs/cgroup/memory/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n");
  EXPECT_EQ(watch.Recent(), OomKill::kInCgroup);
}

TEST_F(OomWatchTest, WithoutACgroupTheMachinesCountServes) {
  EXPECT_EQ(watch.Recent(), OomKill::kNone);
  Put("proc/vmstat", "pgfault 10\noom_kill 5\n");
  watch.Sample();
  EXPECT_EQ(watch.Recent(), OomKill::kNone);
  Put("proc/vmstat", "pgfault 20\noom_kill 6\n");
  EXPECT_EQ(watch.Recent(), OomKill::kOnMachine);
}

}  // namespace
}  // namespace muster::runner
