#include "net/http_server.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <ctime>
#include <list>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/chrono.h>

#include "base/log.h"
#include "net/endpoint.h"

namespace muster::net {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr Duration kPatience = std::chrono::seconds(60);
constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
// Beast sets no limit of its own on a chunk's size line, or on trailers.
constexpr std::size_t kMaxUnparsedBytes = std::size_t{64} << 10;

// Clients must leave the process the descriptors that its own work needs.
std::size_t MostConnections(std::size_t wanted) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<std::size_t>(files.rlim_cur / 4, 1, wanted);
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Loop& loop, tcp::socket socket, const HttpServer::Options& options)
      : socket_(std::move(socket)), deadline_(loop), options_(options) {}

  void ReadHead() {
    std::string().swap(response_.body());  // The next request may be long in coming.
    parser_.emplace();
    parser_->header_limit(std::uint32_t{32} << 10);
    // The length is judged after the screen, so that a stranger learns only that it is refused.
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
    http::async_read_header(socket_, buffer_, *parser_, Then(&Connection::Screen));
  }

  // No callback reaches the options after this.
  void Close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
    deadline_.Cancel();
  }

  // Whether it has a request that passed the screen and is not answered yet.
  [[nodiscard]] bool at_work() const { return at_work_; }

 private:
  // Starts the deadline, and returns a handler that goes on to `next` or ends the connection.
  std::function<void(error_code, std::size_t)> Then(void (Connection::*next)()) {
    deadline_.After(kPatience, [this] { Close(); });
    return [self = shared_from_this(), next](error_code error, std::size_t) {
      self->deadline_.Cancel();
      if (!self->socket_.is_open()) return;
      error ? self->Fail(error) : (*self.*next)();
    };
  }

  void Fail(error_code error) {
    if (error == http::error::body_limit) return RefuseAsTooLarge();
    if (error == http::error::header_limit) return Write({.status = 431});
    const bool malformed = error.category() == make_error_code(http::error::bad_field).category() &&
                           error != http::error::end_of_stream;
    if (malformed) Write({.status = 400, .body = "Malformed request: " + error.message() + "\n"});
  }

  void Screen() {
    if (HasUnknownCoding()) {
      return Write({.status = 400, .body = "The only Transfer-Encoding supported is chunked.\n"});
    }
    const auto& head = parser_->get();
    request_ = {.method = head.method_string(), .target = head.target()};
    for (const auto& field : head) {
      request_.headers.emplace(boost::to_lower_copy(std::string(field.name_string())),
                               field.value());
    }
    if (auto refusal = options_.screen ? options_.screen(request_) : std::nullopt) {
      return Write(std::move(*refusal));
    }
    if (parser_->content_length().value_or(0) > options_.max_body_bytes) return RefuseAsTooLarge();
    parser_->body_limit(options_.max_body_bytes);
    at_work_ = true;
    const bool awaits_continue = boost::beast::iequals(head[http::field::expect], "100-continue");
    if (!awaits_continue || !IsHttp11()) return ReadBody();
    asio::async_write(socket_, asio::buffer(kContinue), Then(&Connection::ReadBody));
  }

  [[nodiscard]] bool IsHttp11() const { return parser_->get().version() == 11; }

  // Beast would take the body of such a request for the next request.
  [[nodiscard]] bool HasUnknownCoding() const {
    return parser_->get().count(http::field::transfer_encoding) > 0 && !parser_->chunked();
  }

  void RefuseAsTooLarge() {
    Write({.status = 413,
           .body = fmt::format("The request is over {} bytes.\n", options_.max_body_bytes)});
  }

  void ReadBody() { http::async_read(socket_, buffer_, *parser_, Then(&Connection::Handle)); }

  void Handle() {
    request_.body = std::move(parser_->get().body());
    options_.handle(std::move(request_), [self = shared_from_this()](HttpResponse response) {
      if (self->socket_.is_open()) self->Write(std::move(response));
    });
  }

  void Write(HttpResponse response) {
    at_work_ = false;
    const bool keep_alive =
        parser_->is_done() && parser_->keep_alive() && IsHttp11() && !HasUnknownCoding();
    response_ = {};
    response_.result(response.status);
    response_.keep_alive(keep_alive);
    response_.set(http::field::date,
                  fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr))));
    response_.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.content_length(response.body.size());
    if (parser_->get().method() != http::verb::head) response_.body() = std::move(response.body);
    http::async_write(socket_, response_,
                      Then(keep_alive ? &Connection::ReadHead : &Connection::Linger));
  }

  // Closing with input unread would reset the connection, and the client might lose the reply.
  void Linger() {
    ::shutdown(socket_.native_handle(), SHUT_WR);
    deadline_.After(std::chrono::seconds(5), [this] { Close(); });
    Discard();
  }

  void Discard() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kMaxUnparsedBytes),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              if (!error) self->Discard();
                            });
  }

  tcp::socket socket_;
  Timer deadline_;
  const HttpServer::Options& options_;
  boost::beast::flat_buffer buffer_{kMaxUnparsedBytes};
  std::optional<http::request_parser<http::string_body>> parser_;
  HttpRequest request_;
  http::response<http::string_body> response_;
  bool at_work_ = false;
};

}  // namespace

struct HttpServer::State : std::enable_shared_from_this<State> {
  State(Loop& loop, Options options)
      : loop(loop), acceptor(loop.context()), pause(loop), options(std::move(options)) {}

  void Accept() {
    acceptor.async_accept([self = shared_from_this()](error_code error, tcp::socket socket) {
      if (!self->acceptor.is_open()) return;
      // Out of descriptors, most likely: trying again at once would spin.
      if (error) return self->pause.After(Duration(100), [self] { self->Accept(); });
      self->Admit(std::move(socket));
      self->Accept();
    });
  }

  void Admit(tcp::socket socket) {
    connections.remove_if([](const auto& connection) { return connection.expired(); });
    const std::size_t most = MostConnections(options.max_connections);
    while (connections.size() >= most) CloseOne();
    const auto connection = std::make_shared<Connection>(loop, std::move(socket), options);
    connections.push_back(connection);
    connection->ReadHead();
  }

  // The oldest that is not at work, or else the oldest.
  void CloseOne() {
    auto chosen = std::ranges::find_if(connections, [](const std::weak_ptr<Connection>& held) {
      const auto connection = held.lock();
      return !connection || !connection->at_work();
    });
    if (chosen == connections.end()) chosen = connections.begin();
    if (const auto connection = chosen->lock()) connection->Close();
    connections.erase(chosen);
  }

  Loop& loop;
  tcp::acceptor acceptor;
  Timer pause;
  Options options;
  std::list<std::weak_ptr<Connection>> connections;
};

HttpServer::HttpServer(Loop& loop, Fd listener, Options options)
    : state_(std::make_shared<State>(loop, std::move(options))) {
  const auto protocol = ToEndpoint(BoundAddress(listener.get())).protocol();
  state_->acceptor.assign(protocol, listener.Release());
  state_->Accept();
}

HttpServer::~HttpServer() {
  // Released first: other processes share the socket, so closing would leave it in epoll.
  error_code ignored;
  ::close(state_->acceptor.release(ignored));
  state_->pause.Cancel();
  while (!state_->connections.empty()) state_->CloseOne();
}

}  // namespace muster::net
