#include "engine/local/spawn.h"

#include <fmt/format.h>

#include "base/files.h"
#include "engine/local/runner_handle.h"
#include "protocol/runner.h"

namespace muster::engine {
namespace {

std::string VisibleGpus(const scheduler::Share& share, const NodeRecord& node) {
  std::vector<std::string> names;
  names.reserve(share.gpus.size());
  for (const int index : share.gpus) {
    names.push_back(node.gpu_names.empty() ? std::to_string(index) : node.gpu_names.at(index));
  }
  return fmt::to_string(fmt::join(names, ","));
}

}  // namespace

SpawnOptions RunnerOptions(const protocol::Layout& layout, const BookingRecord& booking, int member,
                           int port_claim) {
  Environment environment = CurrentEnvironment();
  environment.erase("MUSTER_TOKEN");
  environment[std::string(protocol::Layout::kServiceVariable)] = layout.service_id();
  environment[kRunnerVariable] = layout.RunnerSocket(booking.cluster, booking.epoch, member);
  return {.program = ThisProgram().parent_path() / "muster-runner",
          .environment = std::move(environment),
          .pass_fds = {port_claim}};
}

std::string RunnerBootstrap(const protocol::Layout& layout, const BookingRecord& booking,
                            int member, const NodeRecords& nodes) {
  const SeatRecord& seat = booking.seats.at(member);
  return protocol::Encode(protocol::RunnerBootstrap{
      .socket = layout.RunnerSocket(booking.cluster, booking.epoch, member),
      .state_dir = layout.root(),
      .cluster = booking.cluster,
      .node = seat.share.node,
      .host = kReplicaHost,
      .port = seat.port,
      .visible_gpus = VisibleGpus(seat.share, nodes.at(seat.share.node))});
}

}  // namespace muster::engine
