#include <gmock/gmock.h>

#include "operator/child.h"
#include "operator/first_deployment.h"

namespace muster::service {
namespace {

TEST(FirstDeployment, FailsOnlyOnceNothingCanServe) {
  using protocol::AppState;
  const protocol::AppStatus failed{.state = AppState::kDeployFailed};
  const protocol::AppStatus starting{.state = AppState::kDeploying};
  const protocol::AppStatus serving{
      .state = AppState::kDeployFailed,
      .deployments = {{.replicas = {{.state = protocol::ReplicaState::kRunning}}}}};
  const auto judge = [](std::int64_t revision, std::vector<protocol::AppStatus> apps) {
    return JudgeFirstDeployment({.revision = revision, .apps = std::move(apps)}, 5);
  };
  EXPECT_EQ(judge(5, {failed, failed}), FirstDeployment::kFailed);
  EXPECT_EQ(judge(5, {failed, starting}), FirstDeployment::kPending);
  EXPECT_EQ(judge(4, {}), FirstDeployment::kPending);
  EXPECT_EQ(judge(5, {failed, serving}), FirstDeployment::kOver);
  EXPECT_EQ(judge(5, {failed, {.state = AppState::kRunning}}), FirstDeployment::kOver);
  EXPECT_EQ(judge(6, {failed}), FirstDeployment::kOver);
  EXPECT_EQ(judge(5, {}), FirstDeployment::kOver);
}

TEST(RestartPause, IsZeroUntilACrashLoopAndThenBrief) {
  EXPECT_EQ(RestartPause(5), Duration(0));
  EXPECT_EQ(RestartPause(6), Duration(25));
  EXPECT_EQ(RestartPause(7), Duration(50));
  EXPECT_EQ(RestartPause(1'000'000), Duration(1000));
}

}  // namespace
}  // namespace muster::service
