#include "net/http_client.h"

#include <optional>

#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "net/endpoint.h"

namespace muster::net {

namespace http = boost::beast::http;
using boost::system::error_code;

struct HttpCall::State : std::enable_shared_from_this<State> {
  static constexpr std::uint32_t kMaxHeadBytes = std::uint32_t{64} << 10;

  State(Loop& loop, std::function<void(HttpReply)> callback)
      : socket(loop.context()), deadline(loop), on_done(std::move(callback)) {}

  void Prepare(HttpCallOptions& options) {
    request.method_string(options.method);
    request.target(options.target);
    request.set(http::field::host, ToString(options.address));
    for (const auto& [name, value] : options.headers) request.set(name, value);
    request.keep_alive(false);
    request.body() = std::move(options.body);
    request.prepare_payload();
    max_reply_bytes = options.max_reply_bytes;
  }

  void Connect(const boost::asio::ip::tcp::endpoint& endpoint) {
    socket.async_connect(endpoint, [self = shared_from_this()](error_code error) {
      if (error) return self->Finish({.body = error.message()});
      // Reads even after a failed write: the server may have refused the request early.
      http::async_write(self->socket, self->request,
                        [self](error_code, std::size_t) { self->Read(); });
    });
  }

  void Read() {
    reply.emplace();
    reply->header_limit(kMaxHeadBytes);
    reply->body_limit(max_reply_bytes);
    http::async_read(socket, buffer, *reply,
                     [self = shared_from_this()](error_code error, std::size_t) {
                       if (error) return self->Finish({.body = error.message()});
                       auto& message = self->reply->get();
                       if (message.result_int() < 200) return self->Read();  // It is not final.
                       self->Finish({.status = static_cast<int>(message.result_int()),
                                     .body = std::move(message.body())});
                     });
  }

  void Finish(HttpReply result) {
    if (const auto callback = Abandon()) callback(std::move(result));
  }

  std::function<void(HttpReply)> Abandon() {
    error_code ignored;
    std::ignore = socket.close(ignored);
    deadline.Cancel();
    return std::exchange(on_done, nullptr);
  }

  boost::asio::ip::tcp::socket socket;
  Timer deadline;
  std::function<void(HttpReply)> on_done;
  http::request<http::string_body> request;
  std::size_t max_reply_bytes = 0;
  // Beast sets no limit of its own on a chunk's size line, or on trailers.
  boost::beast::flat_buffer buffer{std::size_t{2} * kMaxHeadBytes};
  std::optional<http::response_parser<http::string_body>> reply;
};

HttpCall::HttpCall(Loop& loop, HttpCallOptions options, std::function<void(HttpReply)> on_done)
    : state_(std::make_shared<State>(loop, std::move(on_done))) {
  const auto endpoint = ToEndpoint(options.address);
  state_->Prepare(options);
  state_->deadline.After(options.timeout,
                         [state = state_] { state->Finish({.body = "timed out"}); });
  state_->Connect(endpoint);
}

HttpCall::~HttpCall() { state_->Abandon(); }

HttpReply CallHttp(HttpCallOptions options) {
  Loop loop;
  HttpReply result;
  const HttpCall call(loop, std::move(options), [&](HttpReply reply) {
    result = std::move(reply);
    loop.Stop();
  });
  loop.Run();
  return result;
}

}  // namespace muster::net
