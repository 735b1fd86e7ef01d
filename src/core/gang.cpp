#include "core/gang.h"

#include <algorithm>

namespace muster::core {
namespace {

using protocol::Phase;
using protocol::Report;

template <typename Predicate>
const Report* FindReport(const Gang& gang, Predicate matches) {
  for (const Member& member : gang.members) {
    if (member.report && matches(*member.report)) return &*member.report;
  }
  return nullptr;
}

bool HasOtherConfig(const std::optional<protocol::Settings>& settings, const Gang& gang) {
  return settings && settings->tuning.user_config != gang.record.tuning.user_config;
}

}  // namespace

ReplicaId ReplicaIdOf(const ClusterId& cluster, Epoch epoch, int member) {
  constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyz";
  constexpr std::uint64_t kIds = 2'821'109'907'456;  // 36 to the 8th.
  constexpr std::uint64_t kPrime = 4'194'301;
  constexpr std::uint64_t kMaxMembers = 4096;
  // Each round is one-to-one, so ids only look random.
  std::uint64_t number = ((epoch * kMaxMembers) + member) % kIds;
  for (const unsigned char letter : cluster) number = ((number * kPrime) + letter) % kIds;
  ReplicaId id(8, '0');
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit, number /= kDigits.size()) {
    *digit = kDigits[number % kDigits.size()];
  }
  return id;
}

void Gang::Hold(const std::vector<protocol::Seat>& seats, Time now) {
  if (Held()) return;
  silent_since = now;
  requested = true;
  waiting.reset();
  for (const protocol::Seat& seat : seats) members.push_back({.seat = seat});
}

bool Gang::AllHeard() const {
  return Held() &&
         std::ranges::all_of(members, [](const Member& m) { return m.report.has_value(); });
}

bool Gang::AllIn(Phase phase) const {
  return Held() && std::ranges::all_of(members, [&](const Member& m) { return m.In(phase); });
}

bool Gang::Runs(const spec::Deployment& version) const {
  return record.tuning == version.tuning && record.launch == version.launch;
}

bool Gang::CanBecome(const spec::Deployment& version) const {
  const bool loses_config = record.tuning.user_config && !version.tuning.user_config;
  return !loses_config && record.launch == version.launch;
}

bool Gang::Tuned() const {
  const auto lags = [&](const Report& report) {
    return !report.applied || report.applied->tuning != record.tuning ||
           (report.applying && report.applying->tuning != record.tuning);
  };
  return AllHeard() && FindReport(*this, lags) == nullptr;
}

bool Gang::Reconfiguring() const {
  const auto lags = [&](const Report& report) {
    return HasOtherConfig(report.applied, *this) || HasOtherConfig(report.applying, *this);
  };
  return Rejection() == nullptr && FindReport(*this, lags) != nullptr;
}

bool Gang::ReconfiguringInVain() const {
  const auto in_vain = [&](const Report& report) {
    return !HasOtherConfig(report.applied, *this) && HasOtherConfig(report.applying, *this);
  };
  return FindReport(*this, in_vain) != nullptr;
}

const Report* Gang::Rejection() const {
  return FindReport(*this, [&](const Report& report) {
    return report.rejected && report.rejected->tuning == record.tuning;
  });
}

const Report* Gang::Breakdown() const {
  return FindReport(*this, [](const Report& report) { return report.phase > Phase::kReady; });
}

}  // namespace muster::core
