#include "operator/controller_link.h"

#include <vector>

namespace muster::service {

ControllerLink::ControllerLink(net::Loop& loop, Handlers handlers)
    : loop_(loop), handlers_(std::move(handlers)) {}

void ControllerLink::Dial(net::LinkAddress address) {
  silent_ = false;
  link_.emplace(
      loop_, std::move(address),
      net::Link::Handlers{.on_connect = [this] { OnConnect(); },
                          .on_message = [this](std::string_view text) { OnMessage(text); }});
}

void ControllerLink::SetTarget(protocol::Target target) {
  target_ = std::move(target);
  Send(*target_);
}

void ControllerLink::NodesChanged() { Send(protocol::NodesChanged{}); }

void ControllerLink::RequestStatus(Duration patience, OnStatus on_status) {
  const std::int64_t id = next_waiter_++;
  Waiter& waiter = waiters_.try_emplace(id, loop_).first->second;
  waiter.on_status = std::move(on_status);
  // Otherwise a controller that always needs longer than our patience would never be heard.
  waiter.question = open_ && open_->overdue && !open_->outdated ? open_->id : next_question_;
  waiter.deadline.After(patience, [this, id] {
    silent_ = true;
    if (open_) open_->overdue = true;
    handlers_.on_reply({});
    GiveUp(id);
  });
  AskIfDue();
}

void ControllerLink::RequestSnapshot(Duration patience, OnSnapshot on_snapshot) {
  const std::int64_t id = next_waiter_++;
  SnapshotWaiter& waiter = snapshot_waiters_.try_emplace(id, loop_).first->second;
  waiter.on_snapshot = std::move(on_snapshot);
  waiter.deadline.After(
      patience, [this, id] { Deliver({.id = id, .error = "its controller does not answer"}); });
  Send(protocol::SnapshotRequest{id});
}

void ControllerLink::Close() {
  link_.reset();
  while (!waiters_.empty()) GiveUp(waiters_.begin()->first);
  while (!snapshot_waiters_.empty()) {
    Deliver({.id = snapshot_waiters_.begin()->first, .error = "it was just deleted; try again"});
  }
}

void ControllerLink::OnConnect() {
  open_.reset();
  Send(protocol::NodesChanged{});
  if (target_) Send(*target_);
  for (const auto& [id, waiter] : snapshot_waiters_) Send(protocol::SnapshotRequest{id});
  AskIfDue();
  handlers_.on_change();
}

void ControllerLink::OnMessage(std::string_view text) {
  auto message = protocol::Decode<protocol::FromController>(text);
  silent_ = false;
  if (auto* snapshot = std::get_if<protocol::SnapshotReply>(&message)) {
    return Deliver(std::move(*snapshot));
  }
  if (const auto* noted = std::get_if<protocol::EventsNoted>(&message)) {
    for (const protocol::Event& event : noted->events) handlers_.on_event(event);
    return;
  }
  const auto* reply = std::get_if<protocol::StatusReply>(&message);
  reply != nullptr ? Answer(*reply) : handlers_.on_change();
}

void ControllerLink::AskIfDue() {
  if (open_ || waiters_.empty()) return;
  const std::int64_t id = next_question_++;
  Send(protocol::StatusRequest{.id = id});
  open_ = {.id = id};
}

// The requests are called last, since one of them may destroy the link.
void ControllerLink::Answer(const protocol::StatusReply& reply) {
  std::vector<OnStatus> answered;
  for (auto& [id, waiter] : waiters_) {
    if (waiter.question <= reply.id) answered.push_back(std::move(waiter.on_status));
  }
  std::erase_if(waiters_, [&](const auto& entry) { return entry.second.question <= reply.id; });
  open_.reset();
  AskIfDue();
  handlers_.on_reply(reply);
  for (const OnStatus& on_status : answered) on_status(reply);
}

void ControllerLink::GiveUp(std::int64_t waiter) {
  if (auto found = waiters_.extract(waiter)) found.mapped().on_status({});
}

void ControllerLink::Deliver(protocol::SnapshotReply reply) {
  if (auto found = snapshot_waiters_.extract(reply.id))
    found.mapped().on_snapshot(std::move(reply));
}

void ControllerLink::Send(const protocol::ToController& message) {
  if (open_) open_->outdated = true;
  if (link_ && link_->connected()) link_->Send(protocol::Encode(message));
}

}  // namespace muster::service
