// Handle calls, which name their deployment and their cluster.
#include <gmock/gmock.h>

#include "dispatcher_fixture.h"

namespace muster::gateway {
namespace {

class CallsTest : public DispatcherTest {
 protected:
  CallsTest() {
    apps = {{.prefix = "/web", .app = "a", .name = "Front"},
            {.app = "a", .load_period = Duration(100), .deployment = "x/y z", .name = "x/y z"}};
  }

  Request& Call(const std::string& path) {
    Request& request = requests.emplace_back(path);
    if (const auto destination = dispatcher.FindCallee(path)) {
      dispatcher.Submit(request, *destination, now);
    } else {
      request.rejection = "no callee";
    }
    return request;
  }
};

TEST_F(CallsTest, EachDeploymentHasItsOwnQueueAndOnlyAPrefixIsPublic) {
  Route({1});
  EXPECT_EQ(Call("/main/a/x%2Fy%20z").epoch(), 1);
  EXPECT_EQ(Call("/main/a/Front").epoch(), 1);
  EXPECT_EQ(Call("/main/a/").epoch(), 0);
  EXPECT_EQ(Submit("/web").epoch(), 0);
  EXPECT_EQ(Submit("/main/a/Front").rejection, "no route");
  for (const char* path : {"/main/a/Other", "/main/b/", "/other/a/", "/main/a", "/main/a/%", "/"}) {
    EXPECT_EQ(Call(path).rejection, "no callee") << path;
  }
}

TEST_F(CallsTest, AWaitingCallWakesItsCallee) {
  Route({});
  loads.clear();
  Call("/main/a/x%2Fy%20z");
  ASSERT_EQ(loads.size(), 1);
  EXPECT_EQ(loads.front().second.deployment, "x/y z");
  EXPECT_EQ(loads.front().second.ongoing, 1);
}

TEST_F(CallsTest, ACallStaysInItsClusterAndOnlyAScriptsFollowsTheSwitch) {
  Split({.active = "main", .pending = "next"});
  Route({1});
  Route({2}, 2, "next");
  EXPECT_EQ(Call("/next/a/").epoch(), 2);
  Request& running = Call("//a/");
  const Request& from_replica = Call("/main/a/");
  const Request& from_script = Call("//a/");

  Split({.active = "next", .retiring = {"main"}});
  EXPECT_EQ(from_script.epoch(), 2);
  EXPECT_EQ(from_replica.epoch(), 0);
  Serve(running);
  EXPECT_EQ(from_replica.epoch(), 1);
}

TEST_F(CallsTest, AWaitingCallLearnsThatItsCalleeIsGone) {
  Route({});
  const Request& waiting = Call("/main/a/x%2Fy%20z");
  apps.pop_back();
  Route({});
  EXPECT_THAT(waiting.rejection, testing::HasSubstr("Deployment 'x/y z' was deleted"));
}

}  // namespace
}  // namespace muster::gateway
