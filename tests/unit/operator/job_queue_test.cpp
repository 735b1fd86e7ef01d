#include "operator/job_queue.h"

#include <latch>

#include <gmock/gmock.h>

namespace muster::service {
namespace {

class JobQueueTest : public testing::Test {
 protected:
  void Add(const std::string& name, std::function<void(const std::stop_token&)> prepare = {}) {
    jobs.Add({.prepare = std::move(prepare), .finish = [=, this](std::optional<Refusal> refusal) {
                finished.push_back(refusal ? name + ": " + refusal->what() : name);
                if (jobs.idle()) loop.Stop();
              }});
  }

  net::Loop loop;
  std::vector<std::string> finished;
  JobQueue jobs{loop};
};

TEST_F(JobQueueTest, ASlowJobHoldsBackLaterJobsButNotTheLoop) {
  std::latch loop_ran(1);
  Add("slow", [&](const std::stop_token&) { loop_ran.wait(); });
  Add("failing", [](const std::stop_token&) { throw Error("disk full"); });
  Add("quick");
  loop.Post([&] { loop_ran.count_down(); });
  loop.Run();
  EXPECT_THAT(finished, testing::ElementsAre("slow", "failing: disk full", "quick"));
}

TEST_F(JobQueueTest, ClosingStopsTheRunningJobAndRefusesTheRest) {
  Add("running", [](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::yield();
  });
  Add("waiting");
  jobs.Close({Refusal::Kind::kUnavailable, "closed"});
  Add("late");
  loop.Post([&] { loop.Stop(); });
  loop.Run();
  EXPECT_THAT(finished, testing::ElementsAre("running: closed", "waiting: closed", "late: closed"));
}

TEST_F(JobQueueTest, HasABound) {
  for (std::size_t count = 0; count < JobQueue::kMaxJobs; ++count) Add("within");
  Add("beyond");
  EXPECT_THAT(finished, testing::ElementsAre(testing::StartsWith("beyond: too many")));
  loop.Run();
  EXPECT_EQ(finished.size(), JobQueue::kMaxJobs + 1);
}

}  // namespace
}  // namespace muster::service
