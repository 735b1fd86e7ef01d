#include "controller/snapshot_desk.h"

#include <utility>

#include <fmt/core.h>

#include "net/channel.h"
#include "plan/snapshot.h"

namespace muster::controller {
namespace {

constexpr std::size_t kMostWriters = 4;
// Even as many as are written at once must not overflow the link, which would close it.
constexpr std::size_t kMostSnapshotBytes = net::kMaxChannelBytes / (kMostWriters + 1);

std::string WriteSnapshot(std::int64_t id, core::State state, scheduler::Floor floor) {
  std::string message = protocol::Encode(protocol::FromController(protocol::SnapshotReply{
      id, plan::EncodeSnapshot(plan::TakeSnapshot(std::move(state), std::move(floor)))}));
  if (message.size() <= kMostSnapshotBytes) return message;
  return SnapshotDesk::Refusal(id, fmt::format("its state takes {} MiB, and a plan can copy {}",
                                               message.size() >> 20, kMostSnapshotBytes >> 20));
}

}  // namespace

void SnapshotDesk::Answer(std::int64_t id, core::State state, scheduler::Floor floor, Send send) {
  if (writers_.size() == kMostWriters) return send(Refusal(id, "it is busy with other plans"));
  const std::int64_t writer = next_writer_++;
  writers_[writer] = std::jthread([this, writer, id, state = std::move(state),
                                   floor = std::move(floor), send = std::move(send)]() mutable {
    loop_.Post([this, writer, send = std::move(send),
                message = WriteSnapshot(id, std::move(state), std::move(floor))] {
      writers_.erase(writer);
      send(message);
    });
  });
}

std::string SnapshotDesk::Refusal(std::int64_t id, std::string why) {
  return protocol::Encode(
      protocol::FromController(protocol::SnapshotReply{.id = id, .error = std::move(why)}));
}

}  // namespace muster::controller
