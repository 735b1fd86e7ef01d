#include "engine/local/spawn.h"

#include <set>

#include <fmt/format.h>

#include "base/files.h"
#include "engine/local/runner_handle.h"
#include "protocol/runner.h"

namespace muster::engine {
namespace {

std::string VisibleGpus(const BookingRecord& booking, const SeatRecord& seat,
                        const NodeRecord& node) {
  std::set<int> gpus(booking.borrowed_gpus.begin(), booking.borrowed_gpus.end());
  for (const BundleRecord& bundle : seat.bundles) {
    const scheduler::Share& share = bundle.share;
    if (share.node == seat.node()) gpus.insert(share.gpus.begin(), share.gpus.end());
  }
  std::vector<std::string> names;
  names.reserve(gpus.size());
  for (const int index : gpus) {
    names.push_back(node.gpu_names.empty() ? std::to_string(index) : node.gpu_names.at(index));
  }
  return fmt::to_string(fmt::join(names, ","));
}

}  // namespace

SpawnOptions RunnerOptions(const protocol::Layout& layout, const BookingRecord& booking, int member,
                           const std::vector<Fd>& port_claims) {
  Environment environment = CurrentEnvironment();
  environment.erase("MUSTER_TOKEN");
  environment[std::string(protocol::Layout::kServiceVariable)] = layout.service_id();
  environment[kRunnerVariable] = layout.RunnerSocket(booking.cluster, booking.epoch, member);
  std::vector<int> claims{port_claims.at(member).get()};
  if (member == 0 && booking.rendezvous_port) claims.push_back(port_claims.back().get());
  return {.program = ThisProgram().parent_path() / "muster-runner",
          .environment = std::move(environment),
          .pass_fds = std::move(claims)};
}

std::string RunnerBootstrap(const protocol::Layout& layout, const BookingRecord& booking,
                            int member, const NodeRecords& nodes) {
  const SeatRecord& seat = booking.seats.at(member);
  return protocol::Encode(protocol::RunnerBootstrap{
      .socket = layout.RunnerSocket(booking.cluster, booking.epoch, member),
      .state_dir = layout.root(),
      .cluster = booking.cluster,
      .node = seat.node(),
      .host = kReplicaHost,
      .port = seat.port,
      .visible_gpus = VisibleGpus(booking, seat, nodes.at(seat.node())),
      .drivers = "@" + layout.DriverSocket(booking.cluster),
      .handles = "@" + layout.HandleSocket(),
      .key_file = layout.TaskKey(),
      .cache_dir = layout.Cache()});
}

}  // namespace muster::engine
