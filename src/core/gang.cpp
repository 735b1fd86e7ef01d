#include "core/gang.h"

#include <algorithm>
#include <utility>

namespace muster::core {
namespace {

using protocol::Phase;
using protocol::Report;

template <typename Predicate>
std::optional<int> FindMember(const Gang& gang, Predicate matches) {
  for (int number = 0; const Member& member : gang.members) {
    if (member.report && matches(*member.report)) return number;
    ++number;
  }
  return std::nullopt;
}

bool HasOtherConfig(const std::optional<protocol::Settings>& settings, const Gang& gang) {
  return settings && settings->tuning.user_config != gang.record.tuning.user_config;
}

}  // namespace

int TakersOf(const spec::Launch& launch) {
  return launch.gang && launch.gang->route_to == spec::RouteTo::kLeader ? 1 : launch.GangSize();
}

void Gang::Hold(const protocol::ReservationHeld& held, Time now) {
  if (Held()) return;
  silent_since = now;
  requested = true;
  waiting.reset();
  for (const protocol::Seat& seat : held.seats) members.push_back({.seat = seat});
  nodes = held.nodes;
  rendezvous_port = held.rendezvous_port;
}

void Gang::Lose(const Loss& loss) {
  if (!lost) lost = loss;
  if (std::cmp_less(loss.member, members.size())) members[loss.member].lost = true;
}

bool Gang::Launched() const { return std::ranges::any_of(members, &Member::Launched); }

bool Gang::AllHeard() const {
  return Held() &&
         std::ranges::all_of(members, [](const Member& m) { return m.report.has_value(); });
}

bool Gang::AllIn(Phase phase) const {
  return Held() && std::ranges::all_of(members, [&](const Member& m) { return m.In(phase); });
}

bool Gang::Ended() const {
  return std::ranges::all_of(members,
                             [](const Member& m) { return m.lost || m.In(Phase::kExited); });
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
  return AllHeard() && !FindMember(*this, lags);
}

bool Gang::Reconfiguring() const {
  const auto lags = [&](const Report& report) {
    return HasOtherConfig(report.applied, *this) || HasOtherConfig(report.applying, *this);
  };
  return !Refuser() && FindMember(*this, lags);
}

bool Gang::ReconfiguringInVain() const {
  const auto in_vain = [&](const Report& report) {
    return !HasOtherConfig(report.applied, *this) && HasOtherConfig(report.applying, *this);
  };
  return FindMember(*this, in_vain).has_value();
}

std::optional<int> Gang::Refuser() const {
  return FindMember(*this, [&](const Report& report) {
    return report.rejected && report.rejected->tuning == record.tuning;
  });
}

std::optional<int> Gang::Casualty() const {
  return FindMember(*this, [](const Report& report) { return report.phase > Phase::kReady; });
}

}  // namespace muster::core
