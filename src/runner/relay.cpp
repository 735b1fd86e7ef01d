#include "runner/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <string_view>
#include <tuple>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/write.hpp>

#include "net/contact.h"
#include "net/endpoint.h"

namespace muster::runner {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::string_view kAdmission = "HTTP/1.1 100 Continue\r\n\r\n";
constexpr std::string_view kRefusal =
    "HTTP/1.1 503 Service Unavailable\r\nX-Muster-Refused: 1\r\nContent-Length: 0\r\n"
    "Connection: close\r\n\r\n";
constexpr std::size_t kRelayBlockBytes = std::size_t{32} << 10;
constexpr Duration kBetweenContactChecks = std::chrono::seconds(1);

// From the loopback address, since Linux then reuses ports in TIME_WAIT. Otherwise they would run
// out at 470 requests a second. Empty if there is no descriptor.
Fd SocketFromLoopback(const tcp& protocol) {
  Fd socket(::socket(protocol.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(socket.get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on);
  const tcp::endpoint source = net::ToEndpoint({protocol == tcp::v4() ? "127.0.0.1" : "::1", 0});
  std::ignore = ::bind(socket.get(), source.data(), source.size());
  return socket;
}

}  // namespace

struct Relay::State : std::enable_shared_from_this<State> {
  State(net::Loop& loop, Fd socket, Handlers given)
      : gateway(loop.context(), tcp::v4(), socket.Release()),
        command(loop.context()),
        contact_check(loop),
        handlers(std::move(given)) {}

  // Makes a completion handler that keeps this alive, and does nothing once the relay has closed.
  template <typename Step>
  auto Then(Step step) {
    return [self = shared_from_this(), step](error_code error, std::size_t size = 0) {
      if (self->gateway.is_open()) step(error, size);
    };
  }

  void AwaitRequest() {
    gateway.async_read_some(asio::buffer(request), Then([this](error_code error, std::size_t size) {
                              first_bytes = size;
                              error ? handlers.on_end() : handlers.on_request();
                            }));
  }

  void Connect(const tcp::endpoint& address) {
    Fd socket = SocketFromLoopback(address.protocol());
    if (!socket) return Refuse();
    command.assign(address.protocol(), socket.Release());
    command.async_connect(address, Then([this](error_code error, std::size_t) {
                            if (error) return Refuse();
                            WriteRequest(first_bytes);
                            WriteReply(asio::buffer(kAdmission));
                          }));
    CheckContact();
  }

  // What the gateway still sends is read, or closing would reset the connection.
  void Refuse() {
    asio::async_write(gateway, asio::buffer(kRefusal), Then([](error_code, std::size_t) {}));
    command_reads = false;
    ReadRequest();
  }

  void ReadRequest() {
    gateway.async_read_some(asio::buffer(request), Then([this](error_code error, std::size_t size) {
                              error ? handlers.on_end() : WriteRequest(size);
                            }));
  }

  // A failure ends nothing: the command may have answered without reading all.
  void WriteRequest(std::size_t size) {
    if (!command_reads) return ReadRequest();
    asio::async_write(command, asio::buffer(request, size),
                      Then([this](error_code error, std::size_t) {
                        command_reads = !error;
                        ReadRequest();
                      }));
  }

  void ReadReply() {
    command.async_read_some(asio::buffer(reply), Then([this](error_code error, std::size_t size) {
                              if (error) return OnCommandClosed(error);
                              replied = true;
                              WriteReply(asio::buffer(reply, size));
                            }));
  }

  void WriteReply(asio::const_buffer bytes) {
    asio::async_write(gateway, bytes, Then([this](error_code error, std::size_t) {
                        error ? handlers.on_end() : ReadReply();
                      }));
  }

  // A reset tells the gateway that the request may be unread, but would overtake a reply.
  void OnCommandClosed(error_code error) {
    if (error == asio::error::connection_reset && !replied) {
      ResetOnClose();
      return handlers.on_end();
    }
    ::shutdown(gateway.native_handle(), SHUT_WR);
  }

  // Neither a silent machine nor a reset is noticed while the command holds up the request.
  void CheckContact() {
    contact_check.After(kBetweenContactChecks, [this] {
      if (net::ContactOf(gateway.native_handle()) == net::Contact::kInTouch) return CheckContact();
      net::Callback(handlers.on_end)();
    });
  }

  void ResetOnClose() {
    const linger at_once{.l_onoff = 1, .l_linger = 0};
    ::setsockopt(gateway.native_handle(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  }

  tcp::socket gateway;
  tcp::socket command;
  net::Timer contact_check;
  Handlers handlers;
  std::array<char, kRelayBlockBytes> request;
  std::array<char, kRelayBlockBytes> reply;
  std::size_t first_bytes = 0;
  bool command_reads = true;
  bool replied = false;
};

Relay::Relay(net::Loop& loop, Fd gateway, Handlers handlers) {
  net::KeepInTouch(gateway.get());
  state_ = std::make_shared<State>(loop, std::move(gateway), std::move(handlers));
  state_->AwaitRequest();
}

Relay::~Relay() {
  error_code ignored;
  state_->contact_check.Cancel();
  std::ignore = state_->gateway.close(ignored);
  std::ignore = state_->command.close(ignored);
}

void Relay::Admit(const net::Address& command) { state_->Connect(net::ToEndpoint(command)); }

void Relay::Refuse() { state_->Refuse(); }

void Relay::Reset() const { state_->ResetOnClose(); }

}  // namespace muster::runner
