#include "net/link.h"

#include <gmock/gmock.h>

#include "../run_until.h"

namespace muster::net {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class KeyedLinkTest : public testing::Test {
 protected:
  static Address FreeAddress() { return BoundAddress(ListenTcp({"127.0.0.1", 0}).get()); }

  // Answers as a stranger, and returns what the listener said before it hung up.
  std::vector<std::string> Intrude(const std::function<void(Channel&, std::string_view)>& answer) {
    std::vector<std::string> said;
    bool closed = false;
    std::optional<Channel> channel;
    channel.emplace(loop, ConnectTcp(port.address),
                    Channel::Handlers{.on_message =
                                          [&](std::string_view line) {
                                            said.emplace_back(line);
                                            answer(*channel, line);
                                          },
                                      .on_close = [&] { closed = true; }});
    EXPECT_TRUE(RunUntil(loop, [&] { return closed; }));
    return said;
  }

  Loop loop;
  KeyedPort port{FreeAddress(), "runner-1", "secret"};
  std::vector<std::string> heard;
  LinkServer server{
      loop,
      port,
      {.on_connect = [this](auto peer) { server.Send(peer, "welcome"); },
       .on_message = [this](auto, std::string_view line) { heard.emplace_back(line); }}};
};

TEST_F(KeyedLinkTest, EndsThatShareTheKeyTalkBothWays) {
  const std::string large(100'000, 'x');
  std::optional<Link> link;
  link.emplace(loop, port, Link::Handlers{.on_message = [&](std::string_view line) {
                 link->Send(std::string(line) + large);
               }});
  ASSERT_TRUE(RunUntil(loop, [&] { return !heard.empty(); }));
  EXPECT_THAT(heard, ElementsAre("welcome" + large));
}

TEST_F(KeyedLinkTest, ACommandWithoutAProofIsNeitherHeardNorAnswered) {
  const auto said = Intrude([](Channel& channel, auto) { channel.Send(R"({"type":"orders"})"); });
  EXPECT_THAT(said, testing::Not(testing::Contains(testing::AnyOf("welcome", "secret"))));
  EXPECT_THAT(heard, IsEmpty());
}

TEST_F(KeyedLinkTest, TheListenersOwnProofIsNoneOfTheDiallers) {
  EXPECT_THAT(Intrude([](Channel& channel, std::string_view line) { channel.Send(line); }),
              testing::SizeIs(2));
}

TEST(Greeting, FailsForAnotherKeyAndForAnotherListener) {
  const auto meet = [](const char* name, const char* key) {
    Greeting dialler(Greeting::Side::kDialler, name, key);
    Greeting listener(Greeting::Side::kListener, "runner-1", "secret");
    std::ignore = dialler.Hear(listener.Opening());
    dialler.Hear(listener.Hear(dialler.Opening()).value());
    return dialler.done();
  };
  EXPECT_TRUE(meet("runner-1", "secret"));
  EXPECT_ANY_THROW(meet("runner-1", "guess"));
  EXPECT_ANY_THROW(meet("runner-2", "secret"));
}

}  // namespace
}  // namespace muster::net
