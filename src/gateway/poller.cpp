#include "gateway/poller.h"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "gateway/limits.h"

namespace muster::gateway {
namespace {

constexpr int kEventsInATurn = 256;

Fd NewEpoll() {
  Fd epoll(::epoll_create1(EPOLL_CLOEXEC));
  if (!epoll) ThrowErrno("cannot make an epoll set");
  return epoll;
}

}  // namespace

Poller::Poller(net::Loop& loop)
    : loop_(loop),
      epoll_(NewEpoll()),
      scratch_(kReadBytes),
      watch_(loop, epoll_.get(), [this] { Turn(); }) {}

void Poller::SetInterest(Polled& polled, std::uint32_t events) {
  if (polled.closed() || std::exchange(polled.interest_, events) == events) return;
  epoll_event event{.events = events, .data = {.ptr = &polled}};
  Require(::epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, polled.fd(), &event) == 0,
          "an open descriptor is in the epoll set");
}

void Poller::Schedule(Polled& polled) {
  if (polled.closed() || polled.is_linked()) return;
  scheduled_.push_back(polled);
  PromiseEndOfTurn();
}

void Poller::Close(Polled& polled) {
  if (polled.closed()) return;
  closed_.push_back(std::move(by_fd_[polled.fd()]));
  --size_;
  polled.unlink();
  polled.fd_.Reset();
  PromiseEndOfTurn();
}

void Poller::StopListening() {
  std::vector<Polled*> open;  // A listener may accept as it closes.
  for (const auto& polled : by_fd_) {
    if (polled) open.push_back(polled.get());
  }
  for (Polled* polled : open) polled->OnStopListening();
}

bool Poller::Register(std::unique_ptr<Polled> polled) {
  polled->interest_ = EPOLLIN;
  epoll_event event{.events = polled->interest_, .data = {.ptr = polled.get()}};
  if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, polled->fd(), &event) != 0) return false;
  const auto index = static_cast<std::size_t>(polled->fd());
  if (index >= by_fd_.size()) by_fd_.resize(index + 1);
  by_fd_[index] = std::move(polled);
  ++size_;
  return true;
}

void Poller::Turn() {
  std::array<epoll_event, kEventsInATurn> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), kEventsInATurn, 0);
  in_turn_ = true;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    auto* polled = static_cast<Polled*>(event.data.ptr);
    if (!polled->closed()) polled->OnEvents(event.events);
  }
  EndTurn();
}

// Timers and control messages also write and close, and so begin a turn of their own.
void Poller::PromiseEndOfTurn() {
  if (!std::exchange(in_turn_, true)) loop_.Post([this] { EndTurn(); });
}

void Poller::EndTurn() {
  while (!scheduled_.empty()) {
    Polled& polled = scheduled_.front();
    scheduled_.pop_front();
    polled.OnScheduled();
  }
  closed_.clear();
  in_turn_ = false;
}

}  // namespace muster::gateway
