// A small HTTP/1.1 server for whole requests and replies, as the control API needs.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/fd.h"
#include "net/loop.h"

namespace muster::net {

struct HttpRequest {
  std::string method;
  std::string target;                          // Path and query, as sent.
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
};

// Call it once, now or later. Harmless if the client has left.
using Respond = std::function<void(HttpResponse)>;

class HttpServer {
 public:
  struct Options {
    std::size_t max_body_bytes = 0;  // Larger requests get 413.
    // Sees each request before its body is read. A response refuses it.
    std::function<std::optional<HttpResponse>(const HttpRequest&)> screen;
    std::function<void(HttpRequest, Respond)> handle;
    std::size_t max_connections = 512;  // One more drops the oldest.
  };

  // Keeps no more connections than a quarter of the limit on open files. Those with no request past
  // the screen give way first. Each head, body and reply has 60 s.
  HttpServer(Loop& loop, Fd listener, Options options);
  ~HttpServer();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::net
