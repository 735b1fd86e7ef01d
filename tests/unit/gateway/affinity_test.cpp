// Requests that prefer one replica, for their model or their session.
#include <map>
#include <set>

#include <fmt/core.h>

#include "dispatcher_fixture.h"

namespace muster::gateway {
namespace {

class AffinityTest : public DispatcherTest {
 protected:
  AffinityTest() { apps.front().session_header = "X-Session"; }

  Request& SubmitWith(std::string_view header, std::string_view value) {
    Head head;
    head.Add(header, value);
    Destination destination = dispatcher.Choose("/").value();
    destination.affinity = AffinityOf(head, *destination.match.route);
    Request& request = requests.emplace_back("/");
    dispatcher.Submit(request, destination, now);
    return request;
  }

  Request& ForModel(std::string_view id) { return SubmitWith("Serve_Multiplexed_Model_Id", id); }
  Request& InSession(int id) { return SubmitWith("x-session", std::to_string(id)); }

  Epoch ServedBy(Request& request) {
    const Epoch epoch = request.epoch();
    Serve(request);
    return epoch;
  }
};

TEST_F(AffinityTest, ModelsSpreadEvenlyAndStayWhereTheyAre) {
  Route({1, 2, 3});
  std::map<std::string, Epoch> homes;
  std::map<Epoch, int> counts;
  for (const char* id : {"a", "b", "c", "d", "e", "f"})
    ++counts[homes[id] = ServedBy(ForModel(id))];
  EXPECT_EQ(counts, (std::map<Epoch, int>{{1, 2}, {2, 2}, {3, 2}}));
  for (const auto& [id, home] : homes) EXPECT_EQ(ServedBy(ForModel(id)), home);
}

TEST_F(AffinityTest, ARequestWaitsASecondForItsModelAndHoldsNobodyUp) {
  Route({1, 2});
  const Request& first = ForModel("a");
  const Request& second = ForModel("a");
  EXPECT_EQ(second.epoch(), 0);
  EXPECT_NE(ServedBy(Submit()), 0);
  EXPECT_EQ(WaitForWake(), kModelPatience);
  EXPECT_EQ(first.epoch() + second.epoch(), 1 + 2);
}

TEST_F(AffinityTest, OnlySoManyRequestsWaitForAModel) {
  Route({1, 2});
  for (std::size_t count = 0; count <= kMostPatientRequests; ++count) ForModel("a");
  EXPECT_EQ(requests[1].epoch(), 0);
  ForModel("a");
  EXPECT_NE(requests[1].epoch(), 0);
}

TEST_F(AffinityTest, AReplyTellsWhatWasEvictedAndWhatOtherGatewaysHadLoaded) {
  Route({1, 2});
  const Epoch home = ServedBy(ForModel("a"));
  Request& request = ForModel("a");
  Head reply;
  reply.Add("X-Muster-Models", fmt::format("{:x},{:x}", FingerprintOf("b"), FingerprintOf("c")));
  Dispatcher::NoteReply(request, reply);
  Serve(request);
  Request& again = ForModel("c");
  EXPECT_EQ(again.epoch(), home);
  Dispatcher::NoteReply(again, reply);
  Serve(again);
  EXPECT_EQ(ServedBy(ForModel("b")), home);
  EXPECT_NE(ServedBy(ForModel("a")), home);
}

TEST_F(AffinityTest, SessionsSpreadAndOnlyThoseOfANewReplicaMove) {
  Route({1, 2, 3});
  std::map<int, Epoch> homes;
  std::map<Epoch, int> counts;
  for (int id = 0; id < 300; ++id) ++counts[homes[id] = ServedBy(InSession(id))];
  for (const Epoch epoch : {1, 2, 3}) EXPECT_GT(counts[epoch], 70);
  Route({1, 2, 3, 4});
  for (const auto& [id, home] : homes) {
    const Epoch epoch = ServedBy(InSession(id));
    EXPECT_TRUE(epoch == home || epoch == 4) << id;
  }
}

TEST_F(AffinityTest, ABusySessionSpillsOverAndThenReturns) {
  Route({1, 2}, 20);
  const Epoch home = InSession(7).epoch();
  for (int more = 0; more < SessionSlack(20); ++more) EXPECT_EQ(InSession(7).epoch(), home);
  EXPECT_NE(InSession(7).epoch(), home);
  for (Request& request : requests) Serve(request);
  EXPECT_EQ(InSession(7).epoch(), home);
}

}  // namespace
}  // namespace muster::gateway
