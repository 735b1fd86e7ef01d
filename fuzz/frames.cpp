// What Muster's processes send each other: messages, packed code and the frames of gRPC replies.

#include <zlib.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <string>
#include <utility>

#include <boost/endian/buffers.hpp>

#include "base/digest.h"
#include "base/files.h"
#include "base/pack.h"
#include "gateway/grpc_wire.h"
#include "protocol/controller.h"
#include "protocol/gateway.h"
#include "protocol/meters.h"
#include "protocol/pod.h"
#include "protocol/policy.h"
#include "protocol/tasks.h"
#include "protocol/wire.h"
#include "targets.h"

namespace muster::fuzz {
namespace {

template <typename Message>
void CheckMessage(std::string_view line) {
  const auto message = UnlessRefused([&] { return protocol::Decode<Message>(line); });
  if (!message) return;
  const std::string encoded = protocol::Encode(*message);
  Require(encoded.find('\n') == std::string::npos, "a message is one line");
  Require(protocol::Encode(protocol::Decode<Message>(encoded)) == encoded,
          "a message arrives as it was sent");
}

template <typename... Kinds>
void CheckMessageAs(std::string_view line) {
  (CheckMessage<Kinds>(line), ...);
}

// No mutation would get past zlib's checksum, so the entries are compressed here.
std::string PackOf(std::string_view entries) {
  uLongf size = ::compressBound(entries.size());
  std::string stream(size, '\0');
  ::compress(reinterpret_cast<Bytef*>(stream.data()), &size,
             reinterpret_cast<const Bytef*>(entries.data()), entries.size());
  std::string pack = "muster-pack\n";
  for (const std::size_t value : {std::size_t{1}, entries.size()}) {
    const boost::endian::little_uint32_buf_t number(value);
    pack.append(reinterpret_cast<const char*>(number.data()), sizeof number);
  }
  return pack.append(stream, 0, size);
}

void CheckPack(std::string_view packed) {
  static const fs::path kFolder = fs::temp_directory_path() / ("muster-fuzz-" + RandomHex(8));
  fs::create_directory(kFolder);
  const auto unpacked = UnlessRefused([&] {
    Unpack(packed, kFolder / "first");
    return true;
  });
  Require(std::distance(fs::directory_iterator(kFolder), {}) == (unpacked ? 1 : 0),
          "a pack makes its target and nothing else, or nothing at all");
  if (unpacked) {
    const std::string repacked = Pack(kFolder / "first");
    Unpack(repacked, kFolder / "again");
    Require(Pack(kFolder / "again") == repacked, "equal trees give equal packs");
  }
  fs::remove_all(kFolder);
}

// The bytes of its messages, and its trailers.
std::pair<std::string, gateway::Metadata> Relayed(std::string_view input, std::size_t piece_size) {
  gateway::GrpcReply reply;
  std::string messages;
  std::array<char, 7> buffer{};
  for (const std::string_view piece : Cut(input, piece_size)) {
    reply.input() += piece;
    while (const std::size_t size = reply.Take(buffer)) messages.append(buffer.data(), size);
  }
  reply.End({gateway::GrpcCode::kInternal});
  Require(reply.drained(), "a reply that has ended drains");
  return {messages, *reply.trailers()};
}

}  // namespace

void Messages(std::string_view input) {
  namespace p = protocol;
  CheckMessageAs<p::ControllerBootstrap, p::ToController, p::FromController, p::Event,
                 p::GatewayBootstrap, p::ToGateway, p::FromGateway, p::TrafficReport,
                 p::RunnerBootstrap, p::Orders, p::Report, p::LogLabel, p::PodRunnerBootstrap,
                 p::PodGatewayBootstrap, p::PodControllerBootstrap, p::ToRunner, p::FromRunner,
                 p::FromDriver, p::ToDriver, p::WorkerBrief, p::ScalingQuestion, p::ScalingAnswer,
                 p::MeterReport, p::LogExit>(input);
}

void Packs(std::string_view input) {
  CheckPack(input);
  CheckPack(PackOf(input));
}

void GrpcReplies(std::string_view input) {
  const auto whole = Relayed(input, input.size());
  const auto& [messages, trailers] = whole;
  Require(input.starts_with(messages), "messages pass unchanged");
  Require(!gateway::ValueOf(trailers, "grpc-status").empty(), "every reply has a status");
  Require(Relayed(input, 1) == whole && Relayed(input, OddSize(input)) == whole,
          "a reply means the same however it is cut");

  const auto own = gateway::TrailersOf({gateway::GrpcCode::kInternal, std::string(input)});
  const std::string_view message = gateway::ValueOf(own, "grpc-message");
  Require(std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; }) &&
              !message.starts_with(' ') && !message.ends_with(' '),
          "any text makes a valid header");

  const Duration timeout = gateway::ParseGrpcTimeout(input).value_or(Duration::zero());
  Require(timeout >= Duration::zero() && timeout <= std::chrono::years(1), "a timeout is in range");
}

}  // namespace muster::fuzz
