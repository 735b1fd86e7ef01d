#include "kube/client.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "../run_until.h"
#include "../temp_folder.h"
#include "base/error.h"
#include "fake_api.h"
#include "kube/chunks.h"

namespace muster::kube {
namespace {

using testing::HasSubstr;

Answer Fine(const Heard& /*heard*/) { return {.chunks = {"{}"}}; }

Request GetPod(Duration timeout = std::chrono::minutes(1)) {
  Request request = Collection{kPod, "test"}.Get("a");
  request.timeout = timeout;
  return request;
}

TEST(Client, KeepsItsConnectionAndFollowsARotatedToken) {
  const FakeApi api(Fine);
  const TempFolder folder;
  Credentials credentials = api.credentials();
  credentials.token_file = folder / "token";
  Client client(credentials);
  for (const char* token : {"first\n", "second"}) {
    ReplaceFile(credentials.token_file, token, Survives::kProcessCrash);
    EXPECT_TRUE(client.Call(GetPod()).ok());
  }
  const auto heard = api.heard();
  ASSERT_EQ(heard.size(), 2);
  EXPECT_EQ(heard[0].Header("Authorization"), "Bearer first");
  EXPECT_EQ(heard[1].Header("Authorization"), "Bearer second");
  EXPECT_EQ(heard[1].connection, 1);
}

TEST(Client, SendsNothingToAServerThatItCannotVerify) {
  const FakeApi misnamed(Fine, "DNS:elsewhere.invalid");
  const FakeApi unknown(Fine);
  Credentials wrong_authority = unknown.credentials();
  wrong_authority.authority = misnamed.credentials().authority;
  for (const Credentials& credentials : {misnamed.credentials(), wrong_authority}) {
    net::Loop loop;
    Client client(loop, credentials);
    std::string failure;
    const Pending call =
        client.Stream(GetPod(), {.on_done = [&](const Reply& reply) { failure = reply.message; }});
    ASSERT_TRUE(RunUntil(loop, [&] { return !failure.empty(); }));
    EXPECT_THAT(failure, HasSubstr("certificate verify failed"));
  }
  EXPECT_TRUE(misnamed.heard().empty());
  EXPECT_TRUE(unknown.heard().empty());
}

TEST(Client, TriesAgainAfterFaultsAndWaitsAsItIsTold) {
  const FakeApi api(InTurn({{.status = 0, .then = Answer::Then::kHangUp},
                            {.status = 503},
                            {.status = 429, .headers = "Retry-After: 1\r\n"},
                            {.chunks = {"{", "}"}}}));
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(Client(api.credentials()).Call(GetPod()).body, "{}");
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(1));
}

TEST(Client, GivesTheServersWordsAndDoesNotRepeatARefusedCall) {
  const FakeApi api(
      InTurn({{.status = 409, .chunks = {R"({"reason":"Conflict","message":"old"})"}},
              {.status = 429, .chunks = {"busy"}, .headers = "Retry-After: 99\r\n"}}));
  Client client(api.credentials());
  const Reply reply = client.Call(GetPod());
  EXPECT_EQ(reply.reason, "Conflict");
  EXPECT_THAT([&] { reply.Check("act"); }, testing::ThrowsMessage<Error>("cannot act: old"));
  EXPECT_EQ(client.Call(GetPod()).message, "Kubernetes answered 429 busy");
}

Answer Conflict(const std::string& reason) {
  return {.status = 409, .chunks = {Json{{"reason", reason}, {"message", "not made"}}.dump()}};
}

TEST(Client, RepeatsACreateThatLostTheRaceForAQuota) {
  const FakeApi api(InTurn({Conflict("Conflict"), {.status = 201}, Conflict("AlreadyExists")}));
  Client client(api.credentials());
  const Request create = client.In(kPod).Create(Json::object());
  EXPECT_EQ(client.Call(create).status, 201);
  EXPECT_TRUE(client.Call(create).name_taken());
  EXPECT_EQ(api.heard().size(), 3);
}

TEST(Chunks, AConflictOverAQuotaIsNotTakenForAWrittenChunk) {
  Answer lasting = Conflict("Conflict");
  lasting.headers = "Retry-After: 99\r\n";
  const FakeApi api(InTurn({Conflict("AlreadyExists"), lasting}));
  Client client(api.credentials());
  const auto write = [&] { WriteChunks(client, "state", "bytes", Json::object()); };
  EXPECT_NO_THROW(write());
  EXPECT_THAT(write, testing::ThrowsMessage<Error>(HasSubstr("state-0: not made")));
}

TEST(Client, TakesAReplyWithManyWarnings) {
  Answer answer{.chunks = {"{}"}};
  for (int i = 0; i < 200; ++i) {
    answer.headers += "Warning: 299 - \"" + std::string(250, 'w') + "\"\r\n";
  }
  const FakeApi api([&](const Heard&) { return answer; });
  EXPECT_EQ(Client(api.credentials()).Call(GetPod()).body, "{}");
}

TEST(Client, GivesUpOnASilentServer) {
  const FakeApi api(InTurn({}));
  const Reply reply = Client(api.credentials()).Call(GetPod(Duration(100)));
  EXPECT_EQ(reply.status, 0);
  EXPECT_EQ(reply.message, "no reply from Kubernetes in 0.1 s");
}

TEST(Client, BoundsItsConnectionsAndKeepsRepliesInOrder) {
  const FakeApi api([](const Heard& heard) { return Answer{.chunks = {heard.target}}; });
  std::vector<Request> requests(50, GetPod());
  for (std::size_t i = 0; i < requests.size(); ++i) requests[i].target += std::to_string(i);
  const auto replies = Client(api.credentials()).CallAll(requests);
  for (std::size_t i = 0; i < requests.size(); ++i) EXPECT_EQ(replies[i].body, requests[i].target);
  for (const Heard& heard : api.heard()) EXPECT_LE(heard.connection, Client::kMaxConnections);
}

TEST(Client, ADroppedCallIsSilentAndGivesUpItsTurn) {
  const FakeApi api(Fine);
  net::Loop loop;
  Client client(loop, api.credentials());
  std::vector<Pending> calls(2 * Client::kMaxConnections);
  for (Pending& call : calls) call = client.Call(GetPod(), [](const Reply&) { ADD_FAILURE(); });
  Pending last = client.Call(GetPod(), [&](const Reply&) { last.reset(); });
  calls.clear();
  EXPECT_TRUE(RunUntil(loop, [&] { return last == nullptr; }));
}

TEST(Api, AnApplyEscapesWhatYamlWouldMisread) {
  const Json object{{"metadata", {{"name", "a"}}},
                    {"text", "\x7F \u0085 \u2028 \u00E9 \U0001F600"}};
  const std::string body = Collection{kConfigMap, "test"}.Apply(object).body;
  EXPECT_THAT(body, HasSubstr("\\u007f \\u0085 \\u2028 \u00E9 \U0001F600"));
  EXPECT_EQ(Json::parse(body)["text"], object["text"]);
}

TEST(Api, NamesAndSelectorsStayText) {
  EXPECT_EQ((Collection{kNode, "test"}.Get("a/../b?c").target), "/api/v1/nodes/a%2F..%2Fb%3Fc");
  EXPECT_THAT((Collection{kLease, "test"}.List({.labels = "a=b&c"}).target),
              HasSubstr("/v1/namespaces/test/leases?labelSelector=a%3Db%26c&"));
  EXPECT_THROW(std::ignore = (Collection{kPod, "test"}.Delete("")), Error);
}

TEST(Api, WritesTimesAndBytesAsKubernetesDoes) {
  EXPECT_EQ(MicroTimestamp(Time(Duration(86'400'007))), "1970-01-02T00:00:00.007000Z");
  EXPECT_EQ(ToBase64("ab"), "YWI=");
  for (std::string bytes; bytes.size() < 5; bytes += '\0') {
    EXPECT_EQ(FromBase64(ToBase64(bytes)), bytes);
  }
  EXPECT_THROW(std::ignore = FromBase64("!!!!"), Error);
}

}  // namespace
}  // namespace muster::kube
