#include "operator/controller_link.h"

#include <gmock/gmock.h>

#include "../run_until.h"
#include "base/digest.h"

namespace muster::service {
namespace {

using testing::ElementsAre;

constexpr Duration kLong = std::chrono::seconds(60);

// The test plays a controller, over a real socket, and answers when it chooses.
class ControllerLinkTest : public testing::Test {
 protected:
  ControllerLinkTest() {
    link.Dial(socket);
    EXPECT_TRUE(RunUntil(loop, [&] { return connected; }));
  }

  // An outcome is the id of the question that answered it, or 0 for a timeout.
  void Request(Duration patience) {
    link.RequestStatus(patience, [&](const auto& reply) { outcomes.push_back(reply.id); });
  }

  void AnswerQuestion(std::size_t number) {
    EXPECT_TRUE(RunUntil(loop, [&] { return questions.size() >= number; }));
    const protocol::StatusReply reply{.id = questions.at(number - 1),
                                      .status = protocol::ClusterStatus{}};
    controller.Broadcast(protocol::Encode(protocol::FromController(reply)));
  }

  void AwaitOutcomes(std::size_t count) {
    EXPECT_TRUE(RunUntil(loop, [&] { return outcomes.size() >= count; }));
  }

  void Receive(std::string_view text) {
    const auto message = protocol::Decode<protocol::ToController>(text);
    if (const auto* question = std::get_if<protocol::StatusRequest>(&message)) {
      questions.push_back(question->id);
    }
  }

  net::Loop loop;
  std::string socket = "muster-test/" + RandomHex(8);
  bool connected = false;
  std::vector<std::int64_t> questions;
  std::vector<std::int64_t> outcomes;
  net::LinkServer controller{loop, socket, {.on_message = [&](auto, auto text) { Receive(text); }}};
  ControllerLink link{loop,
                      {.on_change = [&] { connected = true; }, .on_reply = [](const auto&) {}}};
};

TEST_F(ControllerLinkTest, RequestsThatComeWhileAQuestionIsOpenShareTheNext) {
  for (int count = 0; count < 4; ++count) Request(kLong);
  AnswerQuestion(1);
  AnswerQuestion(2);
  AwaitOutcomes(4);
  EXPECT_THAT(outcomes, ElementsAre(1, 2, 2, 2));
}

TEST_F(ControllerLinkTest, ALateAnswerServesLaterRequestsUnlessATargetCameBetween) {
  Request(Duration(1));
  AwaitOutcomes(1);
  EXPECT_TRUE(link.silent());
  Request(kLong);
  link.SetTarget({});
  Request(kLong);

  AnswerQuestion(1);
  AnswerQuestion(2);
  AwaitOutcomes(3);
  EXPECT_THAT(outcomes, ElementsAre(0, 1, 2));
  EXPECT_FALSE(link.silent());
}

}  // namespace
}  // namespace muster::service
