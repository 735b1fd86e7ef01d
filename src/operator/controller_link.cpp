#include "operator/controller_link.h"

namespace muster::service {

ControllerLink::ControllerLink(net::Loop& loop, std::string socket, net::Callback on_change)
    : loop_(loop), socket_(std::move(socket)), on_change_(std::move(on_change)) {
  Redial();
}

void ControllerLink::Redial() {
  silent_ = false;
  link_.emplace(
      loop_, socket_,
      net::Link::Handlers{.on_connect = [this] { OnConnect(); },
                          .on_message = [this](std::string_view text) { OnMessage(text); }});
}

void ControllerLink::SetTarget(protocol::Target target) {
  target_ = std::move(target);
  Send(*target_);
}

void ControllerLink::NodesChanged() { Send(protocol::NodesChanged{}); }

void ControllerLink::RequestStatus(Duration patience, OnStatus on_status) {
  const std::int64_t id = next_id_++;
  Waiter& waiter = waiters_.try_emplace(id, loop_).first->second;
  waiter.on_status = std::move(on_status);
  waiter.deadline.After(patience, [this, id] {
    silent_ = true;
    Answer({.id = id});
  });
  Send(protocol::StatusRequest{.id = id});
}

void ControllerLink::Close() {
  link_.reset();
  while (!waiters_.empty()) Answer({.id = waiters_.begin()->first});
}

void ControllerLink::OnConnect() {
  Send(protocol::NodesChanged{});
  if (target_) Send(*target_);
  for (const auto& [id, waiter] : waiters_) Send(protocol::StatusRequest{.id = id});
  on_change_();
}

void ControllerLink::OnMessage(std::string_view text) {
  auto message = protocol::Decode<protocol::FromController>(text);
  silent_ = false;
  auto* reply = std::get_if<protocol::StatusReply>(&message);
  reply != nullptr ? Answer(std::move(*reply)) : on_change_();
}

void ControllerLink::Answer(protocol::StatusReply reply) {
  if (auto waiter = waiters_.extract(reply.id)) waiter.mapped().on_status(std::move(reply));
}

void ControllerLink::Send(const protocol::ToController& message) {
  if (link_ && link_->connected()) link_->Send(protocol::Encode(message));
}

}  // namespace muster::service
