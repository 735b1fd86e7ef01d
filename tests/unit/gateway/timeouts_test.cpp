#include <sys/socket.h>

#include <array>
#include <memory>
#include <string>

#include <gtest/gtest.h>

#include "gateway/client.h"
#include "gateway/limits.h"
#include "gateway/patience.h"
#include "gateway/proxy.h"
#include "net/sockets.h"

namespace muster::gateway {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;

TEST(Patience, FallsWhenAServerClosesEarlyAndThenRecovers) {
  Patience patience;
  const Time now;
  patience.OnServerClosed(seconds(5), now);
  EXPECT_EQ(patience.At(now), seconds(1));
  patience.OnServerClosed(Duration(100), now);
  patience.OnServerClosed(Duration(400), now);
  EXPECT_EQ(patience.At(now + seconds(1)), Duration(50));
  EXPECT_EQ(patience.At(now + minutes(1)), seconds(1));
}

// The replica is a listening socket, whose kernel takes the upload.
TEST(Client, AnUploadThatStallsAfterABacklogTimesOut) {
  net::Loop loop;
  Proxy proxy(loop, AccessLog::ToFile("/dev/null"), 1024);
  proxy.logs_access = false;
  proxy.stalled.SetLimit(Duration(20));
  const Fd replica = net::ListenTcp({.host = "127.0.0.1"});
  const protocol::Endpoint endpoint{.host = "127.0.0.1",
                                    .port = net::BoundAddress(replica.get()).port,
                                    .max_ongoing_requests = 1};
  proxy.dispatcher.SetSplit({.active = "main"}, loop.Now());
  protocol::RouteUpdate routes{.cluster = "main", .complete = true};
  routes.apps.emplace().push_back({.prefix = "/", .app = "a"});
  routes.slots.push_back({.app = "a", .slot = 0, .epoch = 1, .endpoints = {endpoint}});
  proxy.dispatcher.Apply(routes, loop.Now());

  auto [ours, theirs] = net::SocketPair();
  const std::string upload = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000\r\n\r\n" +
                             std::string(kReplayBytes + (2 * kBacklogBytes), 'x');
  ASSERT_EQ(::send(ours.get(), upload.data(), upload.size(), 0), std::ssize(upload));
  proxy.poller.Add(std::make_unique<Client>(proxy, std::move(theirs), "test"));

  const net::ReadWatch answered(loop, ours.get(), [&] { loop.Stop(); });
  net::Timer give_up(loop);
  give_up.After(seconds(30), [&] { loop.Stop(); });
  loop.Run();
  std::array<char, 13> status{};
  ::recv(ours.get(), status.data(), status.size() - 1, 0);
  EXPECT_STREQ(status.data(), "HTTP/1.1 408");
}

}  // namespace
}  // namespace muster::gateway
