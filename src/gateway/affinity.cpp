#include "gateway/affinity.h"

#include <charconv>
#include <system_error>

#include <boost/crc.hpp>

namespace muster::gateway {
namespace {

// Ray's header, and the spelling that gets past proxies which drop underscores.
constexpr std::string_view kModelHeader = "serve_multiplexed_model_id";
constexpr std::string_view kDashedModelHeader = "serve-multiplexed-model-id";
constexpr std::string_view kHeldModelsHeader = "x-muster-models";

std::optional<Fingerprint> FingerprintIn(const Head& request, std::string_view header) {
  const std::optional<std::string_view> id = request.FindNamed(header);
  if (!id || id->empty()) return std::nullopt;
  return FingerprintOf(*id);
}

}  // namespace

Fingerprint FingerprintOf(std::string_view id) {
  boost::crc_32_type crc;
  crc.process_bytes(id.data(), id.size());
  return crc.checksum();
}

Affinity AffinityOf(const Head& request, const protocol::AppRoute& route) {
  Affinity affinity{.model = FingerprintIn(request, kModelHeader)};
  if (!affinity.model) affinity.model = FingerprintIn(request, kDashedModelHeader);
  if (!route.session_header.empty())
    affinity.session = FingerprintIn(request, route.session_header);
  return affinity;
}

// The finalizer of SplitMix64.
std::uint64_t Attraction(Fingerprint id, int rank) {
  std::uint64_t bits = (std::uint64_t{id} << 32) | static_cast<std::uint32_t>(rank);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

void HeldModels::BeginRequest(Fingerprint model) {
  ++ongoing_[model];
  Add(model);
}

void HeldModels::EndRequest(Fingerprint model) {
  if (--ongoing_.at(model) == 0) ongoing_.erase(model);
}

// The list is of hexadecimal fingerprints, with commas between them.
void HeldModels::Learn(const Head& reply) {
  const std::optional<std::string_view> list = reply.FindNamed(kHeldModelsHeader);
  if (!list) return;
  models_.clear();
  for (std::string_view rest = *list; !rest.empty() && models_.size() < kMostModels;) {
    Fingerprint model = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), model, 16);
    if (error != std::errc()) break;
    models_.push_back(model);
    rest.remove_prefix(std::min<std::size_t>(end - rest.data() + 1, rest.size()));
  }
  // The replica may have yet to load these.
  for (const auto& [model, requests] : ongoing_) Add(model);
}

bool HeldModels::Has(Fingerprint model) const {
  return std::ranges::find(models_, model) != models_.end();
}

void HeldModels::Add(Fingerprint model) {
  if (Has(model)) return;
  if (models_.size() == kMostModels) models_.erase(models_.begin());
  models_.push_back(model);
}

}  // namespace muster::gateway
