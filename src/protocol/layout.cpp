#include "protocol/layout.h"

#include <boost/crc.hpp>
#include <fmt/core.h>

namespace muster::protocol {
namespace {

// A name, not a secret: it only has to tell one machine's state folders apart.
std::string ServiceIdOf(const std::filesystem::path& state_dir) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> crc;
  crc.process_bytes(state_dir.c_str(), state_dir.native().size());
  return fmt::format("{:016x}", crc.checksum());
}

}  // namespace

Layout::Layout(std::filesystem::path state_dir)
    : root_(std::move(state_dir)), service_id_(ServiceIdOf(root_)) {}

std::string Layout::GatewaySocket() const { return fmt::format("muster/{}/gateway", service_id_); }

std::string Layout::GatewayHandoverSocket() const { return GatewaySocket() + "/handover"; }

std::string Layout::HandleSocket() const { return GatewaySocket() + "/handles"; }

std::string Layout::ControllerSocket(const ClusterId& cluster) const {
  return fmt::format("muster/{}/{}/controller", service_id_, cluster);
}

std::string Layout::DriverSocket(const ClusterId& cluster) const {
  return fmt::format("muster/{}/{}/drivers", service_id_, cluster);
}

std::string Layout::RunnerSocket(const ClusterId& cluster, Epoch epoch, int member) const {
  return fmt::format("muster/{}/{}/runner/{}/{}", service_id_, cluster, epoch, member);
}

}  // namespace muster::protocol
