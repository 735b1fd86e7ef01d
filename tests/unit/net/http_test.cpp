#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <optional>
#include <string>
#include <string_view>

#include <gmock/gmock.h>

#include "../run_until.h"
#include "net/http_client.h"
#include "net/http_server.h"

namespace muster::net {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class HttpTest : public testing::Test {
 protected:
  void Send(const Fd& socket, std::string_view bytes) {
    EXPECT_TRUE(RunUntil(loop, [&] {
      const ssize_t size = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (size > 0) bytes.remove_prefix(size);
      return bytes.empty() || (size < 0 && errno != EAGAIN);
    }));
  }

  // All that a server which echoes bodies says before it closes the connection.
  std::string AnswerTo(std::string_view request) {
    const auto echo = [](const HttpRequest& asked, const Respond& respond) {
      respond({.body = asked.body});
    };
    const HttpServer server(loop, std::move(listener), {.max_body_bytes = 100, .handle = echo});
    const Fd client = ConnectTcp(address);
    Send(client, request);
    std::string answer;
    EXPECT_TRUE(RunUntil(loop, [&] {
      std::array<char, 4096> bytes{};
      const ssize_t size = ::recv(client.get(), bytes.data(), bytes.size(), 0);
      if (size > 0) answer.append(bytes.data(), size);
      return size == 0;
    }));
    return answer;
  }

  // What a call makes of these bytes, from a server that then stays connected.
  HttpReply ReplyOf(std::string_view bytes) {
    std::optional<HttpReply> reply;
    const HttpCall call(loop, {.address = address}, [&](const HttpReply& got) { reply = got; });
    Fd server;
    EXPECT_TRUE(RunUntil(loop, [&] {
      server = AcceptTcp(listener.get());
      return static_cast<bool>(server);
    }));
    Send(server, bytes);
    EXPECT_TRUE(RunUntil(loop, [&] { return reply.has_value(); }));
    return reply.value_or(HttpReply());
  }

  Loop loop;
  Fd listener = ListenTcp({"127.0.0.1", 0});
  Address address = BoundAddress(listener.get());
};

TEST_F(HttpTest, AReplyHasADate) {
  EXPECT_THAT(AnswerTo("GET / HTTP/1.1\r\nConnection: close\r\n\r\n"),
              ContainsRegex("Date: ..., [0-9]{2} ... [0-9]{4} [0-9:]{8} GMT"));
}

TEST_F(HttpTest, AnOldClientGetsOneFinalReplyAndAClose) {
  const std::string answer = AnswerTo(
      "PUT / HTTP/1.0\r\nConnection: keep-alive\r\nExpect: 100-continue\r\n"
      "Content-Length: 2\r\n\r\nhi");
  EXPECT_THAT(answer, StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(answer, EndsWith("hi"));
}

TEST_F(HttpTest, ABodyInAnUnknownCodingIsNotTakenForARequest) {
  const std::string answer = AnswerTo(
      "PUT / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\nGET / HTTP/1.1\r\nConnection: "
      "close\r\n\r\n");
  EXPECT_THAT(answer, StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(answer, Not(HasSubstr("HTTP/1.1 200")));
}

TEST_F(HttpTest, ACallWaitsForTheFinalReply) {
  const HttpReply reply =
      ReplyOf("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
  EXPECT_EQ(reply.status, 200);
  EXPECT_EQ(reply.body, "ok");
}

TEST_F(HttpTest, ACallGivesUpOnAChunkSizeThatNeverEnds) {
  const std::string head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_EQ(ReplyOf(head + "1;" + std::string(200'000, 'a')).body, "buffer overflow");
}

}  // namespace
}  // namespace muster::net
