// A client's whole connection to a gateway that has a route and no replica: HTTP/2 if the input
// begins as that does, and else HTTP/1.

#include <sys/socket.h>

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "gateway/client.h"
#include "gateway/grpc_client.h"
#include "gateway/proxy.h"
#include "net/sockets.h"
#include "targets.h"

namespace muster::fuzz {
namespace {

class LoneGateway {
 public:
  LoneGateway() {
    proxy_.SetOptions({});
    proxy_.dispatcher.SetSplit({.active = "main"}, loop_.Now());
    const std::vector<protocol::AppRoute> apps = {
        {.prefix = "/app", .app = "app", .max_queued_requests = 2}};
    proxy_.dispatcher.Apply({.cluster = "main", .term = 1, .complete = true, .apps = apps},
                            loop_.Now());
  }

  // Returns what the gateway had answered by the time that the client left.
  std::string Visit(std::string_view input, bool http2) {
    auto [ours, theirs] = net::SocketPair();
    if (http2) {
      proxy_.poller.Add(std::make_unique<gateway::GrpcClient>(proxy_, std::move(theirs), "client"));
    } else {
      proxy_.poller.Add(
          std::make_unique<gateway::Client>(proxy_, std::move(theirs), "client", nullptr));
    }
    std::string answer;
    std::array<char, 4096> buffer{};
    for (const std::string_view piece : Cut(input, 8 * OddSize(input))) {
      ::send(ours.get(), piece.data(), piece.size(), MSG_NOSIGNAL);
      Settle();
      for (ssize_t size = 0; (size = ::recv(ours.get(), buffer.data(), buffer.size(), 0)) > 0;) {
        answer.append(buffer.data(), size);
      }
    }
    return answer;
  }

  void CheckThatNothingIsLeft() {
    for (int turn = 0; turn < kMostTurns && proxy_.poller.size() > 0; ++turn) Settle();
    Require(proxy_.poller.size() == 0, "a client that leaves takes its connection along");
    Require(proxy_.dispatcher.Find("main")->Traffic().ongoing == 0, "and its requests");
  }

 private:
  static constexpr int kMostTurns = 1000;

  // Readiness, the turn and its end are a handler each.
  void Settle() {
    for (int handler = 0; handler < 4; ++handler) {
      loop_.Post([this] { loop_.Stop(); });
      loop_.Run();
    }
  }

  net::Loop loop_;
  gateway::Proxy proxy_{loop_, [](std::string_view) {}, /*descriptors=*/1024};
};

}  // namespace

void Ports(std::string_view input) {
  const bool http2 = input.starts_with("PRI ");
  LoneGateway lone;
  const std::string answer = lone.Visit(input, http2);
  lone.CheckThatNothingIsLeft();
  Require(http2 || answer.empty() || answer.starts_with("HTTP/1.1 "), "the answer is HTTP");
}

}  // namespace muster::fuzz
