#include "pod_operator/event_writer.h"

#include <algorithm>

#include "base/digest.h"
#include "operator/api_views.h"

namespace muster::service {
namespace {

constexpr std::size_t kEventsKept = 1000;
constexpr std::size_t kMaxEventBytes = 1000;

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
  const kube::Owner& resource = site_.resource;
  const std::string name =
      fmt::format("{}.{:x}{}", resource.name, event.time.time_since_epoch().count(), RandomHex(3));
  const std::string message = event.app.empty() ? event.message : event.app + ": " + event.message;
  const kube::Json body{{"metadata", {{"name", name}}},
                        {"involvedObject",
                         {{"apiVersion", resource.kind.api_version},
                          {"kind", resource.kind.name},
                          {"namespace", site_.space},
                          {"name", resource.name},
                          {"uid", resource.uid}}},
                        {"type", event.severity == Severity::kInfo ? "Normal" : "Warning"},
                        {"reason", EventReasonOf(event.kind)},
                        {"message", message.substr(0, kMaxEventBytes)},
                        {"source", {{"component", "muster"}}},
                        {"firstTimestamp", kube::Timestamp(event.time)},
                        {"lastTimestamp", kube::Timestamp(event.time)},
                        {"count", 1}};
  calls_[name] =
      client_.Call(client_.In(kube::kEvent).Create(body), [this, name](const kube::Reply& reply) {
        if (!reply.ok()) LogWarning("cannot write an Event: {}", reply.message);
        calls_.erase(std::string(name));
      });
}

}  // namespace muster::service
