#include "gateway/meters.h"

#include <algorithm>
#include <array>

namespace muster::gateway {
namespace {

std::string_view MeteredMethod(const Head& request) {
  static constexpr auto kStandard =
      std::to_array<std::string_view>({"GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"});
  if (request.websocket) return protocol::kWebSocketMethod;
  const auto* found = std::ranges::find(kStandard, std::string_view(request.method));
  return found != kStandard.end() ? *found : protocol::kOtherMethod;
}

void MoveCounts(protocol::DeploymentMeter& meter, protocol::MeterReport& report) {
  const bool idle =
      meter.requests + meter.retries + meter.queued + meter.running == 0 && meter.replies.empty();
  if (idle) return;
  report.deployments.push_back(meter);
  meter.requests = meter.shed = meter.retries = meter.queued = meter.running = 0;
  meter.waits = {};
  meter.replies.clear();  // It keeps its memory.
}

}  // namespace

protocol::ReplyKind KindOfReply(const Head& request, int status, bool is_call) {
  return {.status = status,
          .via = is_call ? protocol::Via::kHandle : protocol::Via::kHttp,
          .method = std::string(MeteredMethod(request))};
}

SharedMeter Meters::Of(const protocol::AppRoute& route) {
  SharedMeter& meter = meters_[{route.app, route.name}];
  if (!meter) {
    meter = std::make_shared<protocol::DeploymentMeter>(
        protocol::DeploymentMeter{.app = route.app, .deployment = route.name});
  }
  return meter;
}

void Meters::CountReply(const SharedMeter& meter, const protocol::ReplyKind& kind,
                        std::chrono::nanoseconds took) {
  if (!meter && kind.via == protocol::Via::kHandle) return;  // A handle only looked for its callee.
  const double ms = std::chrono::duration<double, std::milli>(took).count();
  (meter ? *meter : unrouted_).LatenciesOf(kind).Observe(ms);
}

void Meters::Take(protocol::MeterReport& report, Time now) {
  report.span = now - std::exchange(read_at_, now);
  MoveCounts(unrouted_, report);
  for (const auto& [name, meter] : meters_) MoveCounts(*meter, report);
  std::erase_if(meters_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

}  // namespace muster::gateway
