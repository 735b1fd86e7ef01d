#include "runner/pod_runner.h"

#include <algorithm>
#include <csignal>
#include <utility>
#include <variant>

#include <fmt/core.h>

#include "base/overloaded.h"
#include "runner/pod_files.h"

namespace muster::runner {

using protocol::Phase;

PodRunner::PodRunner(net::Loop& loop, protocol::PodSite site)
    : loop_(loop),
      site_(std::move(site)),
      pod_(protocol::Decode<protocol::PodRunnerBootstrap>(site_.bootstrap)),
      bootstrap_(SettleIn(site_, pod_)),
      output_(loop),
      runner_(loop, bootstrap_,
              {.on_report = [this](const protocol::Report& report) { OnReport(report); },
               .prepare = [this](const protocol::Orders& orders) { return Prepare(orders); },
               .echo = [this](std::string_view bytes) { output_.Write(bytes); }}),
      lease_timer_(loop, [this] { Advance(); }),
      grace_(loop),
      server_(loop,
              net::KeyedPort{{site_.ip, protocol::pod::kLinkPort},
                             site_.name,
                             site_.Key(protocol::pod::kReplicaKey)},
              {.on_connect = [this](auto peer) { OnConnect(peer); },
               .on_message = [this](auto /*peer*/, std::string_view line) { OnMessage(line); }}) {
  loop.OnSignals({SIGTERM, SIGINT}, [this](int) { OnStopSignal(); });
}

void PodRunner::OnConnect(net::LinkServer::Peer peer) {
  server_.Send(peer, protocol::Encode(protocol::FromRunner(runner_.report())));
  if (lease_) Tell(lease_->Ask(BootTimer::Now()));
}

void PodRunner::OnMessage(std::string_view line) {
  Advance();  // A lease that has run out meanwhile must not be revived.
  std::visit(Overloaded{
                 [&](const protocol::Orders& orders) { OnOrders(orders); },
                 [&](const protocol::RankLeaseGranted& granted) {
                   if (lease_) lease_->OnGranted(granted);
                 },
             },
             protocol::Decode<protocol::ToRunner>(line));
  Advance();
}

void PodRunner::OnOrders(const protocol::Orders& orders) {
  if (!fence_.Admit(orders.term)) return;
  waiting_ = orders;
  if (orders.stop_within) return;  // Their settings do not count.
  tuning_ = orders.settings.tuning;
  if (guard_ && !leaving_) guard_->SetRoom(tuning_.max_ongoing_requests);
  if (!tuning_.exclusive_ranks) {
    lease_.reset();
  } else if (!lease_) {
    lease_.emplace(pod_.rank_lease, BootTimer::Now(), /*runs=*/phase() != Phase::kIdle);
  }
}

void PodRunner::Advance() {
  const Time now = BootTimer::Now();
  const bool may_run = !lease_ || lease_->Held(now);
  if (!may_run && phase() != Phase::kIdle) {
    runner_.Kill(fmt::format(
        "The process was killed, since no controller confirmed its rank for {} s, and with "
        "exclusive_ranks another may now be given that rank.",
        ToSeconds(pod_.rank_lease)));
  }
  if (waiting_ && (may_run || waiting_->stop_within)) {
    runner_.Obey(*std::exchange(waiting_, std::nullopt));
  }
  if (phase() == Phase::kExited) lease_.reset();
  if (!lease_) return;
  if (const auto question = lease_->Poll(now)) Tell(*question);
  lease_timer_.Set(lease_->Deadline(now));
}

protocol::Orders PodRunner::Prepare(const protocol::Orders& orders) {
  if (pod_.guard_port != 0 && !orders.launch.command.empty()) {
    guard_.emplace(loop_, net::ListenTcp({site_.ip, pod_.guard_port}),
                   net::Address{site_.ip, pod_.port});
    guard_->SetRoom(tuning_.max_ongoing_requests);
  }
  return FitToPod(orders, site_, bootstrap_);
}

void PodRunner::OnReport(const protocol::Report& report) {
  Tell(report);
  if (report.phase != Phase::kExited) return;
  if (guard_) guard_->StopListening();
  if (leaving_) loop_.Stop();
}

// A command may drop its requests on SIGTERM, so it gets that only once they have ended.
void PodRunner::OnStopSignal() {
  if (std::exchange(leaving_, true)) return;
  if (phase() == Phase::kExited) return loop_.Stop();
  const Duration grace = tuning_.graceful_shutdown_timeout;
  const auto stop = [this, deadline = loop_.Now() + grace] {
    runner_.Stop(std::max(deadline - loop_.Now(), Duration::zero()),
                 "Kubernetes told its Pod to stop.");
  };
  if (!guard_) return stop();
  grace_.After(grace, stop);
  guard_->Drain(stop);
}

void PodRunner::Tell(const protocol::FromRunner& message) {
  server_.Broadcast(protocol::Encode(message));
}

}  // namespace muster::runner
