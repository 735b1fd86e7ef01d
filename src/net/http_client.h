// Small HTTP/1.1 calls, one a connection: the CLI's requests and the runner's health checks.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "net/loop.h"
#include "net/sockets.h"

namespace muster::net {

struct HttpCallOptions {
  Address address;
  std::string method = "GET";
  std::string target = "/";
  std::map<std::string, std::string> headers;
  std::string body;
  Duration timeout = std::chrono::seconds(30);
  std::size_t max_reply_bytes = std::size_t{1} << 20;
};

struct HttpReply {
  int status = 0;    // 0 if no whole reply came.
  std::string body;  // With status 0, why: "Connection refused".
};

class HttpCall {
 public:
  // Calls back once, and not before it returns.
  HttpCall(Loop& loop, HttpCallOptions options, std::function<void(HttpReply)> on_done);
  ~HttpCall();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Blocks until the call ends.
HttpReply CallHttp(HttpCallOptions options);

}  // namespace muster::net
