#include "runner/guard.h"

#include <chrono>

namespace muster::runner {
namespace {

// A gateway with a queue fills the room that its own request frees at once. Were nobody let wait
// for that room, the other gateways would never get any.
constexpr Duration kWaitForRoom{20};

// For a gateway to begin its request, and to leave after a refusal.
constexpr Duration kGatewayPatience = std::chrono::seconds(10);

}  // namespace

Guard::Guard(net::Loop& loop, Fd listener, net::Address command)
    : loop_(loop), command_(std::move(command)) {
  acceptor_.emplace(loop, std::move(listener),
                    [this](Fd socket) { OnConnection(std::move(socket)); });
}

void Guard::SetRoom(int requests) {
  room_ = requests;
  Advance();
}

void Guard::Drain(net::Callback on_idle) {
  on_idle_ = std::move(on_idle);
  SetRoom(0);
}

void Guard::StopListening() {
  acceptor_.reset();
  // A gateway takes a connection that stays open for a sign of life.
  std::erase_if(visits_, [](const auto& entry) {
    const bool silent = entry.second.stage == Stage::kSilent;
    if (silent) entry.second.relay.Reset();
    return silent;
  });
}

void Guard::OnConnection(Fd socket) {
  const Number number = next_number_++;
  const auto remove = [this, number] { Remove(number); };
  Relay::Handlers handlers{.on_request = [this, number] { OnRequest(number); }, .on_end = remove};
  visits_.try_emplace(number, loop_, std::move(socket), std::move(handlers))
      .first->second.patience.After(kGatewayPatience, remove);
}

void Guard::OnRequest(Number number) {
  Visit& visit = visits_.at(number);
  visit.stage = Stage::kWaiting;
  visit.patience.After(kWaitForRoom, [this, number] { Refuse(number); });
  waiting_.insert(number);
  Advance();
}

void Guard::Refuse(Number number) {
  waiting_.erase(number);
  Visit& visit = visits_.at(number);
  visit.stage = Stage::kRefused;
  visit.patience.After(kGatewayPatience, [this, number] { Remove(number); });
  visit.relay.Refuse();
}

void Guard::Remove(Number number) {
  if (visits_.at(number).stage == Stage::kAdmitted) --admitted_;
  waiting_.erase(number);
  visits_.erase(number);
  Advance();
}

void Guard::Advance() {
  while (admitted_ < room_ && !waiting_.empty()) {
    Visit& visit = visits_.at(waiting_.extract(waiting_.begin()).value());
    visit.stage = Stage::kAdmitted;
    visit.patience.Cancel();
    ++admitted_;
    visit.relay.Admit(command_);
  }
  if (admitted_ == 0 && on_idle_) std::exchange(on_idle_, nullptr)();
}

}  // namespace muster::runner
