#include "kube/connection.h"

#include <array>
#include <charconv>
#include <optional>
#include <tuple>
#include <utility>

#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace muster::kube {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

// Of a reply, or of a line of a stream.
constexpr std::size_t kMaxReplyBytes = std::size_t{256} << 20;
// Admission adds a Warning header for each thing that it finds odd in a Pod.
constexpr std::uint32_t kMaxHeadBytes = std::uint32_t{1} << 20;

std::string HostAndPort(const Credentials& credentials) {
  const bool is_ipv6 = credentials.host.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_ipv6 ? "[" + credentials.host + "]" : credentials.host,
                     credentials.port);
}

std::string Serialize(const Request& request, const Credentials& credentials) {
  std::string head = fmt::format(
      "{} {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: muster/{}\r\nAccept: {}\r\n", request.method,
      request.target, HostAndPort(credentials), Version(), request.accept);
  if (!credentials.token_file.empty()) {
    head += fmt::format("Authorization: Bearer {}\r\n",
                        boost::trim_copy(ReadFile(credentials.token_file)));
  }
  if (!request.body.empty()) {
    head += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", request.content_type,
                        request.body.size());
  }
  return head + "\r\n" + request.body;
}

}  // namespace

struct Server::Tls {
  asio::ssl::context context{asio::ssl::context::tls_client};
};

Server::Server(Credentials credentials)
    : credentials_(std::move(credentials)), tls_(std::make_unique<Tls>()) {
  asio::ssl::context& context = tls_->context;
  try {
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    context.set_verify_mode(asio::ssl::verify_peer);
    context.add_certificate_authority(asio::buffer(credentials_.authority));
    if (!credentials_.certificate.empty()) {
      context.use_certificate_chain(asio::buffer(credentials_.certificate));
      context.use_private_key(asio::buffer(credentials_.key), asio::ssl::context::pem);
    }
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot use the certificates for Kubernetes: {}", error.what()));
  }
}

Server::~Server() = default;

class Connection::State : public std::enable_shared_from_this<State> {
 public:
  State(net::Loop& loop, std::shared_ptr<const Server> server)
      : loop_(loop),
        server_(std::move(server)),
        resolver_(loop.context()),
        stream_(loop.context(), server_->tls_->context) {}

  void Exchange(const Request& request, ReplyHandlers handlers) {
    handlers_ = std::move(handlers);
    parser_.emplace();
    parser_->header_limit(kMaxHeadBytes);
    parser_->body_limit(handlers_.on_line ? UINT64_MAX : kMaxReplyBytes);
    try {
      outgoing_ = Serialize(request, server_->credentials());
    } catch (const Error& error) {
      return loop_.Post([self = shared_from_this(), why = std::string(error.what())] {
        if (!self->closed_) self->Finish({.message = why});
      });
    }
    if (std::exchange(reusable_, false)) return Send();
    Resolve();
  }

  void Close() {
    closed_ = true;
    resolver_.cancel();
    error_code ignored;
    std::ignore = stream_.next_layer().close(ignored);
  }

  [[nodiscard]] bool reusable() const { return reusable_; }

 private:
  // A completion handler that goes on with `next`, unless the step failed or we are closed.
  template <typename... Results>
  std::function<void(error_code, Results...)> Then(void (State::*next)(Results...)) {
    return [self = shared_from_this(), next](error_code error, Results... results) {
      if (self->closed_) return;
      if (error) return self->Fail(error.message());
      (*self.*next)(results...);
    };
  }

  void Resolve() {
    const Credentials& credentials = server_->credentials();
    resolver_.async_resolve(credentials.host, std::to_string(credentials.port),
                            tcp::resolver::numeric_service, Then(&State::Connect));
  }

  void Connect(const tcp::resolver::results_type& endpoints) {
    asio::async_connect(stream_.next_layer(), endpoints, Then(&State::ShakeHands));
  }

  void ShakeHands(const tcp::endpoint& /*peer*/) {
    const std::string& host = server_->credentials().host;
    error_code ignored;
    std::ignore = stream_.next_layer().set_option(tcp::no_delay(true), ignored);
    SSL* ssl = stream_.native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) != 1) {
      SSL_set_tlsext_host_name(ssl, host.c_str());
      if (SSL_set1_host(ssl, host.c_str()) != 1) return Fail("that is not a host's name");
    }
    stream_.async_handshake(asio::ssl::stream_base::client, Then(&State::Send));
  }

  void Send() { asio::async_write(stream_, asio::buffer(outgoing_), Then(&State::Sent)); }

  void Sent(std::size_t /*bytes*/) {
    outgoing_ = {};
    Receive();
  }

  void Receive() { stream_.async_read_some(asio::buffer(piece_), Then(&State::Received)); }

  void Received(std::size_t bytes) {
    incoming_.append(piece_.data(), bytes);
    const bool had_head = parser_->is_header_done();
    error_code error;
    while (!error && !incoming_.empty() && !parser_->is_done()) {
      incoming_.erase(0, parser_->put(asio::buffer(incoming_), error));
    }
    if (error && error != http::error::need_more) return Fail(error.message());

    if (handlers_.on_line && parser_->is_header_done() && parser_->get().result_int() == 200) {
      if (!had_head) handlers_.on_open();
      PassLines();
      if (closed_) return;
      if (parser_->get().body().size() > kMaxReplyBytes) return Fail("a line is too long");
    }
    if (parser_->is_done()) return Complete();
    Receive();
  }

  void PassLines() {
    std::string& body = parser_->get().body();
    for (std::size_t end = 0; !closed_ && (end = body.find('\n')) != std::string::npos;) {
      handlers_.on_line(std::string_view(body).substr(0, end));
      body.erase(0, end + 1);
    }
  }

  void Complete() {
    auto& message = parser_->get();
    const auto wait = message[http::field::retry_after];
    int seconds = 0;
    std::from_chars(wait.data(), wait.data() + wait.size(), seconds);
    reusable_ = parser_->keep_alive() && incoming_.empty();
    Finish({.status = static_cast<int>(message.result_int()),
            .body = std::move(message.body()),
            .retry_after = std::chrono::seconds(seconds)});
  }

  void Fail(std::string_view cause) {
    Finish({.message = fmt::format("no reply from Kubernetes at {}: {}",
                                   HostAndPort(server_->credentials()), cause)});
  }

  void Finish(const Reply& reply) { std::exchange(handlers_, {}).on_done(reply); }

  net::Loop& loop_;
  std::shared_ptr<const Server> server_;
  tcp::resolver resolver_;
  asio::ssl::stream<tcp::socket> stream_;
  ReplyHandlers handlers_;
  std::string outgoing_;
  std::array<char, 16'384> piece_{};  // The most that a TLS record holds.
  std::string incoming_;
  std::optional<http::response_parser<http::string_body>> parser_;
  bool reusable_ = false;
  bool closed_ = false;
};

Connection::Connection(net::Loop& loop, std::shared_ptr<const Server> server)
    : state_(std::make_shared<State>(loop, std::move(server))) {}

Connection::~Connection() { state_->Close(); }

void Connection::Exchange(const Request& request, ReplyHandlers handlers) {
  state_->Exchange(request, std::move(handlers));
}

bool Connection::reusable() const { return state_->reusable(); }

}  // namespace muster::kube
