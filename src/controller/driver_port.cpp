#include "controller/driver_port.h"

#include <sys/socket.h>

#include <boost/algorithm/string/trim.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/process_sweep.h"
#include "net/contact.h"

namespace muster::controller {
namespace {

constexpr std::size_t kKeyBytes = 32;
constexpr Duration kTimeToGreet = std::chrono::seconds(60);
constexpr Duration kTimeToRead = std::chrono::seconds(10);

// Over TCP.
constexpr Duration kTimeToReconnect = std::chrono::seconds(15);
constexpr Duration kContactPeriod = std::chrono::seconds(2);
constexpr std::size_t kMaxGreetingBytes = 256;
constexpr std::size_t kMaxStrangers = 256;

// A driver that is this far behind in reading is sent no more output.
constexpr std::size_t kMaxUnsentOutput = std::size_t{4} << 20;

// The controllers of two clusters may both find no key. A link cannot replace the other's.
std::string LoadKey(const fs::path& file, const ClusterId& cluster) {
  if (!fs::exists(file)) {
    const fs::path draft = file.string() + "." + cluster;
    ReplaceFile(draft, RandomHex(kKeyBytes), Survives::kPowerLoss);
    std::error_code ignored;
    fs::create_hard_link(draft, file, ignored);
    fs::remove(draft, ignored);
  }
  return ReadFile(file);
}

Fd Listen(const std::string& name) {
  Fd listener = net::ListenLocal(name);
  if (!listener) throw Error("another process holds the local socket " + name);
  return listener;
}

std::optional<ProcessId> ProcessAt(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return IdOfProcess(peer.pid);
}

}  // namespace

DriverPort::DriverPort(net::Loop& loop, const protocol::Layout& layout, const ClusterId& cluster,
                       Handler on_input)
    : loop_(loop),
      on_input_(std::move(on_input)),
      key_(LoadKey(layout.TaskKey(), cluster)),
      acceptor_(loop, Listen(layout.DriverSocket(cluster)),
                std::bind_front(&DriverPort::Admit, this)) {}

DriverPort::DriverPort(net::Loop& loop, const net::Address& address, const ClusterId& cluster,
                       const std::string& key, Handler on_input)
    : loop_(loop),
      on_input_(std::move(on_input)),
      key_(boost::trim_copy(key)),  // As Python reads it.
      tcp_name_("drivers-" + cluster),
      acceptor_(loop, net::ListenTcp(address), std::bind_front(&DriverPort::Admit, this)) {}

void DriverPort::Watch(const protocol::DriverId& driver, const ProcessId& process) {
  vigils_.erase(driver);
  Vigil& vigil = vigils_.try_emplace(driver, loop_).first->second;
  const auto on_exit = [this, driver] { OnExit(protocol::DriverId(driver)); };
  if (const auto alive = Process::Adopt(process)) {
    vigil.exit.emplace(loop_, alive->exit_fd(), on_exit);
  } else {
    vigil.deadline.After(Duration::zero(), on_exit);
  }
}

void DriverPort::Send(const protocol::DriverId& driver, protocol::ToDriver message) {
  const auto* dismissed = std::get_if<protocol::Dismissed>(&message);
  if (dismissed != nullptr) vigils_.erase(driver);
  const auto peer = peers_.find(driver);
  if (peer == peers_.end()) return;
  if (dismissed != nullptr) return Dismiss(peer->second, dismissed->reason);

  Connection& connection = connections_.at(peer->second);
  if (auto* output = std::get_if<protocol::WorkerOutput>(&message)) {
    output->skipped += std::exchange(connection.output_dropped, 0);
    if (connection.channel.unsent() > kMaxUnsentOutput) {
      connection.output_dropped = output->skipped + std::ssize(output->text);
      return;
    }
  }
  connection.channel.Send(protocol::Encode(message));
}

void DriverPort::Admit(Fd socket) {
  const Peer peer = next_peer_++;
  connections_.try_emplace(
      peer, loop_, std::move(socket),
      net::Channel::Handlers{.on_message = [this, peer](auto line) { Receive(peer, line); },
                             .on_close = [this, peer] { OnClose(peer); }});
  CloseAfter(peer, kTimeToGreet);
  if (!tcp_name_.empty()) Challenge(peer);
}

void DriverPort::Challenge(Peer peer) {
  Connection& connection = connections_.at(peer);
  net::KeepInTouch(connection.socket);
  connection.greeting.emplace(net::Greeting::Side::kListener, tcp_name_, key_);
  connection.channel.LimitMessages(kMaxGreetingBytes);
  connection.channel.Send(connection.greeting->Opening());
  strangers_.insert(peer);
  if (strangers_.size() > kMaxStrangers) {
    connections_.erase(strangers_.extract(strangers_.begin()).value());
  }
}

// A wrong proof throws, which closes the channel.
void DriverPort::HearGreeting(Peer peer, std::string_view line) {
  Connection& connection = connections_.at(peer);
  if (const auto answer = connection.greeting->Hear(line)) connection.channel.Send(*answer);
  if (!connection.greeting->done()) return;
  connection.greeting.reset();
  connection.channel.LimitMessages(net::kMaxChannelBytes);
  strangers_.erase(peer);
  CheckContact(peer);
}

void DriverPort::CheckContact(Peer peer) {
  Connection& connection = connections_.at(peer);
  if (net::ContactOf(connection.socket) == net::Contact::kSilent) return OnClose(peer);
  connection.contact_check.After(kContactPeriod, [this, peer] { CheckContact(peer); });
}

void DriverPort::Receive(Peer peer, std::string_view line) {
  const Connection& connection = connections_.at(peer);
  if (connection.dismissed) return;
  if (connection.greeting) return HearGreeting(peer, line);
  const protocol::DriverId driver = connection.driver;
  protocol::FromDriver message;
  try {
    if (line.size() > protocol::kMaxDriverMessageBytes) throw Error("a message is over 2 MiB");
    message = protocol::Decode<protocol::FromDriver>(line);
  } catch (const Error& error) {
    LogWarning("dismissing a driver: {}", error.what());
    Dismiss(peer, error.what());
    if (!driver.empty()) on_input_(tasks::DriverGone{driver});
    return;
  }
  if (!driver.empty()) return on_input_(tasks::DriverSaid{driver, std::move(message)});
  auto* hello = std::get_if<protocol::Hello>(&message);
  if (hello == nullptr) return Dismiss(peer, "the first message must be a hello");
  Greet(peer, std::move(*hello));
}

void DriverPort::Greet(Peer peer, protocol::Hello hello) {
  const bool local = tcp_name_.empty();
  if (local && !SecretsEqual(hello.key, key_)) {
    return Dismiss(peer, "its key is not this service's");
  }
  if (!tasks::IsId(hello.driver)) return Dismiss(peer, "its id is not 1 to 64 letters and digits");
  if (const auto earlier = peers_.find(hello.driver); earlier != peers_.end()) {
    Dismiss(earlier->second, "it has connected again");
  }
  Connection& connection = connections_.at(peer);
  connection.closing.Cancel();
  connection.driver = hello.driver;
  peers_[hello.driver] = peer;

  vigils_.erase(hello.driver);
  const auto process = local ? ProcessAt(connection.socket) : std::nullopt;
  if (process) Watch(hello.driver, *process);
  on_input_(tasks::DriverJoined{std::move(hello), process});
}

void DriverPort::Dismiss(Peer peer, const std::string& reason) {
  Connection& connection = connections_.at(peer);
  connection.channel.Send(protocol::Encode(protocol::ToDriver(protocol::Dismissed{reason})));
  connection.dismissed = true;
  peers_.erase(std::exchange(connection.driver, {}));
  CloseAfter(peer, kTimeToRead);
}

void DriverPort::CloseAfter(Peer peer, Duration delay) {
  connections_.at(peer).closing.After(delay, [this, peer] { connections_.erase(peer); });
}

void DriverPort::OnClose(Peer peer) {
  const protocol::DriverId driver = connections_.extract(peer).mapped().driver;
  if (peers_.erase(driver) == 0) return;
  vigils_.erase(driver);
  if (tcp_name_.empty()) return on_input_(tasks::DriverGone{driver});
  vigils_.try_emplace(driver, loop_).first->second.deadline.After(kTimeToReconnect, [this, driver] {
    OnExit(driver);
  });
}

void DriverPort::OnExit(const protocol::DriverId& driver) {
  vigils_.erase(driver);
  const auto peer = peers_.find(driver);
  if (peer == peers_.end()) return on_input_(tasks::DriverGone{driver});
  // Its last words are read first. A child that it forked may be holding the socket open.
  ::shutdown(connections_.at(peer->second).socket, SHUT_RD);
}

}  // namespace muster::controller
