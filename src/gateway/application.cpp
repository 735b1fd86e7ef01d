#include "gateway/application.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include <fmt/core.h>

#include "gateway/limits.h"

namespace muster::gateway {

Application::Application(const ClusterId& cluster, DeploymentName name, const Hooks& hooks,
                         Agenda& agenda)
    : cluster_(cluster),
      name_(std::move(name)),
      hooks_(hooks),
      agenda_(agenda),
      balancer_(cluster) {}

void Application::SetSlot(const protocol::SlotRoute& slot, Time now) {
  balancer_.SetSlot(slot, now, hooks_.on_retired);
}

void Application::SetRoute(const protocol::AppRoute* route, bool new_connection) {
  route_ = route != nullptr ? std::optional(*route) : std::nullopt;
  if (route_) meter_ = hooks_.meter_of(*route_);
  const std::optional<Duration> period = route_ ? route_->load_period : std::nullopt;
  report_owed_ = new_connection || period != load_.period();
  load_.SetPeriod(period);
  UpdateAgenda();
}

std::optional<std::string> Application::WhyFull(const protocol::AppRoute& route) const {
  const std::size_t limit =
      route.max_queued_requests < 0 ? kDefaultMaxQueued : route.max_queued_requests;
  // Whatever is queued has found no room, or waits for its model while other replicas have some.
  if (queue_.empty() || queue_.size() < limit || balancer_.has_room()) return std::nullopt;
  return fmt::format(
      "Request dropped due to backpressure (num_queued_requests={}, max_queued_requests={}).",
      queue_.size(), limit);
}

void Application::Add(Ticket& ticket, Time now) {
  const auto came_later = [&](const Ticket& other) { return other.arrival_ > ticket.arrival_; };
  const bool is_last = queue_.empty() || !came_later(queue_.back());
  queue_.insert(is_last ? queue_.end() : std::find_if(queue_.begin(), queue_.end(), came_later),
                ticket);
  ticket.app_ = this;
  CountOngoing(ticket, +1);
  if (load_.Add(now)) UpdateAgenda();
}

void Application::Remove(Ticket& ticket, Outcome outcome, Time now) {
  if (ticket.is_linked()) {
    queue_.erase(queue_.iterator_to(ticket));
  } else {
    Unbook(ticket, outcome, now);
  }
  ticket.app_ = nullptr;
  CountOngoing(ticket, -1);
  load_.Remove(now);
}

void Application::TakeQueue(std::vector<Ticket*>& tickets, Time now) {
  while (!queue_.empty()) Remove(*tickets.emplace_back(&queue_.front()), Outcome::kAbandoned, now);
}

void Application::Advance(Time now) {
  if (!queue_.empty()) MoveQueue(now);
  const bool was_starved =
      std::exchange(starved_, !queue_.empty() && !balancer_.has_routed_replica());
  const bool urgent = std::exchange(report_owed_, false) || (starved_ && !was_starved);
  if (!urgent || !load_.period()) return;
  protocol::LoadReport report = load_.TakeReport(now);
  report.app = name_.app;
  report.deployment = name_.deployment;
  UpdateAgenda();
  hooks_.on_load(cluster_, report);
}

void Application::Wake(Time now) {
  balancer_.EndAvoidance(now);
  patience_ends_.reset();
  const std::optional<Time> due = load_.due();
  report_owed_ = due && *due <= now;
  Advance(now);
  UpdateAgenda();
}

bool Application::TakesTurn(int percent) {
  constexpr int kWholeRequest = 100;
  turn_credit_ += percent;
  const bool takes = turn_credit_ >= kWholeRequest;
  turn_credit_ %= kWholeRequest;
  return takes;
}

void Application::ReadMeters(protocol::MeterReport& report) {
  const int queued = static_cast<int>(queue_.size());
  meter_->queued += queued;
  meter_->running += ongoing() - queued;
  report.ongoing_http += ongoing_http_;
  report.ongoing_grpc += ongoing_grpc_;
  if (report.replicas) balancer_.TakeMeters(*report.replicas);
}

std::optional<std::string> Application::WhyHopeless() const {
  if (!route_) {
    const bool ingress = name_.deployment.empty();
    return fmt::format("{} '{}' was deleted while the request waited.",
                       ingress ? "Application" : "Deployment",
                       ingress ? name_.app : name_.deployment);
  }
  if (balancer_.has_routed_replica() || route_->unavailable.empty()) return std::nullopt;
  return route_->unavailable;
}

void Application::MoveQueue(Time now) {
  if (const std::optional<std::string> hopeless = WhyHopeless()) {
    while (!queue_.empty()) {
      Ticket& ticket = queue_.front();
      Remove(ticket, Outcome::kAbandoned, now);
      ticket.OnRejected(*hopeless);
    }
  }
  while (balancer_.has_room()) {
    Ticket* ticket = NextInLine(now);
    if (ticket == nullptr) return;
    ticket->replica_ = balancer_.Acquire(ticket->affinity_);
    ticket->replica_meter_ = ticket->replica_->meter;
    ticket->assigned_at_ = now;
    meter_->waits.Observe(static_cast<double>((now - ticket->submitted_at_).count()));
    queue_.erase(queue_.iterator_to(*ticket));
    ticket->OnAssigned(*ticket->replica_);
  }
}

Ticket* Application::NextInLine(Time now) {
  for (std::size_t passed = 0; Ticket& ticket : queue_) {
    const std::optional<Fingerprint> model = ticket.affinity_.model;
    const Time deadline = ticket.submitted_at_ + kModelPatience;
    if (!model || now >= deadline || !balancer_.HoldersAreBusy(*model)) return &ticket;
    if (++passed > kMostPatientRequests) return &queue_.front();
    if (patience_ends_ && *patience_ends_ <= deadline) continue;
    patience_ends_ = deadline;
    UpdateAgenda();
  }
  return nullptr;
}

void Application::Unbook(Ticket& ticket, Outcome outcome, Time now) {
  Replica& replica = *std::exchange(ticket.replica_, nullptr);
  if (ticket.answered_) {
    replica.meter->latencies.Observe(static_cast<double>((now - ticket.assigned_at_).count()));
  }
  const bool drained = !replica.routed() && replica.in_flight == 1;
  balancer_.Release(replica, ticket.affinity_, outcome, now);
  if (drained) hooks_.on_drained(cluster_);
  if (outcome == Outcome::kFailed) UpdateAgenda();
}

void Application::CountOngoing(const Ticket& ticket, int change) {
  if (!ticket.is_call_) (ticket.is_grpc_ ? ongoing_grpc_ : ongoing_http_) += change;
}

void Application::UpdateAgenda() {
  std::optional<Time> next;
  for (const std::optional<Time> time : {balancer_.NextReturn(), load_.due(), patience_ends_}) {
    if (time && (!next || time < next)) next = time;
  }
  agenda_.Set(*this, next);
}

}  // namespace muster::gateway
