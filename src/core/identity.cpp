#include "core/identity.h"

#include <cstdint>

#include <fmt/core.h>

namespace muster::core {
namespace {

constexpr std::size_t kIdLength = 8;

// Each round is one-to-one, so ids only look random.
std::string Scramble(std::uint64_t number, const ClusterId& cluster, std::string_view digits) {
  constexpr std::uint64_t kPrime = 4'194'301;
  std::uint64_t ids = 1;
  for (std::size_t place = 0; place < kIdLength; ++place) ids *= digits.size();
  number %= ids;
  for (const unsigned char letter : cluster) number = ((number * kPrime) + letter) % ids;
  std::string id(kIdLength, '0');
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit, number /= digits.size()) {
    *digit = digits[number % digits.size()];
  }
  return id;
}

}  // namespace

ReplicaId ReplicaIdOf(const ClusterId& cluster, Epoch epoch, int member) {
  return Scramble((epoch * spec::kMaxGangSize) + member, cluster,
                  "0123456789abcdefghijklmnopqrstuvwxyz");
}

std::string GangIdOf(const ClusterId& cluster, Epoch epoch) {
  return Scramble(epoch, cluster, "0123456789abcdef");
}

std::optional<protocol::GangIdentity> GangIdentityOf(const ClusterId& cluster, const Gang& gang,
                                                     int member) {
  if (!gang.record.launch.gang) return std::nullopt;
  protocol::GangIdentity identity{
      .id = GangIdOf(cluster, gang.epoch()),
      .reservation = fmt::format("muster-{}-{}", cluster, gang.epoch()),
      .rank = member,
      .rendezvous_port = gang.rendezvous_port,
      .takes_requests = member < TakersOf(gang.record.launch),
  };
  for (int number = 0; const Member& peer : gang.members) {
    identity.peers.push_back(
        {ReplicaIdOf(cluster, gang.epoch(), number++), peer.seat.host, peer.seat.port});
  }
  return identity;
}

}  // namespace muster::core
