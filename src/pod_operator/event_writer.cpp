#include "pod_operator/event_writer.h"

#include <algorithm>

#include "kube/event.h"
#include "operator/api_views.h"

namespace muster::service {
namespace {

constexpr std::size_t kEventsKept = 1000;

}  // namespace

EventWriter::EventWriter(kube::Client& client, const Site& site)
    : client_(client), site_(site), started_at_(client.loop().Now()) {}

void EventWriter::Add(const protocol::Event& event, const ClusterId& cluster) {
  api::Event view = ViewOf(event);
  view.cluster = cluster;
  const auto same_time = std::ranges::equal_range(events_, view.time, {}, &api::Event::time);
  if (std::ranges::any_of(same_time, [&](const api::Event& known) {
        return known.cluster == cluster && known.app == view.app && known.message == view.message;
      })) {
    return;
  }
  events_.insert(same_time.end(), std::move(view));
  if (events_.size() > kEventsKept) events_.pop_front();
  // What is older has been written by the last operator.
  if (event.time < started_at_) return;
  EventBudget& budget = cluster.empty() ? service_budget_ : cluster_budget_;
  if (budget.Admit(event, client_.loop().Now())) Write(event);
}

void EventWriter::Write(const protocol::Event& event) {
  const kube::Request create = kube::CreateEvent(
      {.subject = site_.resource,
       .space = site_.space,
       .time = event.time,
       .is_warning = event.severity != Severity::kInfo,
       .reason = EventReasonOf(event.kind),
       .message = event.app.empty() ? event.message : event.app + ": " + event.message,
       .component = "muster"});
  const std::int64_t number = ++written_;
  calls_[number] = client_.Call(create, [this, number](const kube::Reply& reply) {
    if (!reply.ok()) LogWarning("cannot write an Event: {}", reply.message);
    calls_.erase(std::int64_t{number});  // A copy: this closure goes with the call.
  });
}

}  // namespace muster::service
