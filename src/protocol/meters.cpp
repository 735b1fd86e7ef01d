#include "protocol/meters.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "protocol/wire_impl.h"

namespace muster::protocol {
namespace {

ReplyKind Lumped(ReplyKind kind) {
  kind.method = kOtherMethod;
  kind.status -= kind.status % 100;
  kind.whole_class = true;
  return kind;
}

}  // namespace

void Latencies::Observe(double ms) {
  ++counts[std::ranges::lower_bound(kBoundsMs, ms) - kBoundsMs.begin()];
  sum_ms += ms;
}

Latencies& Latencies::operator+=(const Latencies& other) {
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
  sum_ms += other.sum_ms;
  return *this;
}

std::int64_t Latencies::Count() const { return std::reduce(counts.begin(), counts.end()); }

Latencies& DeploymentMeter::LatenciesOf(const ReplyKind& kind) {
  const auto found = std::ranges::find(replies, kind, &Replies::kind);
  if (found != replies.end()) return found->latencies;
  if (replies.size() >= kMostKinds && !kind.whole_class) return LatenciesOf(Lumped(kind));
  return replies.emplace_back(Replies{.kind = kind}).latencies;
}

void DeploymentMeter::AddCounts(const DeploymentMeter& other) {
  requests += other.requests;
  shed += other.shed;
  retries += other.retries;
  waits += other.waits;
  for (const Replies& each : other.replies) LatenciesOf(each.kind) += each.latencies;
}

MUSTER_MESSAGE(MeterReport);

}  // namespace muster::protocol
