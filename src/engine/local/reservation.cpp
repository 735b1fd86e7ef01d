#include "engine/local/reservation.h"

#include <algorithm>

#include "engine/local/spawn.h"

namespace muster::engine {
namespace {

constexpr int kClaimTries = 40;
constexpr Duration kClaimPause{50};

// One a seat, or none.
std::vector<Fd> ClaimPorts(const BookingRecord& booking) {
  std::vector<Fd> claims;
  for (const SeatRecord& seat : booking.seats) {
    if (seat.port == 0 || !claims.emplace_back(ClaimPort(seat.port))) return {};
  }
  return claims;
}

std::string NodeRemoved(const SeatRecord& seat) {
  return "its node " + seat.share.node + " was removed";
}

std::string RunnerMissing(const SeatRecord& seat) {
  const bool rebooted = seat.runner && seat.runner->boot != BootId();
  return rebooted ? "the machine restarted" : "its runner ended";
}

}  // namespace

Reservation::Reservation(const Context& context, Epoch epoch)
    : context_(context), epoch_(epoch), claim_retry_(context.loop) {
  MakeHandles();
}

void Reservation::Begin(std::vector<Fd> port_claims) {
  if (!Enqueue(std::move(port_claims))) Lose("this machine has no free port");
}

std::optional<std::string> Reservation::Adopt() {
  const bool started = booking().started;
  const bool whole = std::ranges::none_of(booking().seats, &SeatRecord::node_removed);
  // Any runner that was started for it would still hold its port.
  if (!started && whole && Enqueue(ClaimPorts(booking()))) return std::nullopt;

  std::optional<std::string> lost;
  for (int member = 0; member < size(); ++member) {
    const SeatRecord& seat = booking().seats[member];
    const bool alive = runners_[member].Adopt(seat.runner);
    if (!alive || !started || seat.node_removed) runners_[member].End();
    if (!alive && started && !lost) lost = RunnerMissing(seat);
    if (seat.node_removed) lost = NodeRemoved(seat);
  }
  if (lost) {
    stage_ = Stage::kLost;
  } else if (started) {
    stage_ = Stage::kStarting;
    Connect();
  }
  return lost;
}

std::vector<ProcessId> Reservation::Spawn() {
  const std::vector<Fd> claims = std::exchange(port_claims_, {});
  if (stage_ != Stage::kStarting) return {};
  std::vector<ProcessId> ids;
  try {
    for (int member = 0; member < size(); ++member) {
      const auto options = RunnerOptions(context_.layout, booking(), member, claims[member].get());
      ids.push_back(held_.emplace_back(options).id());
    }
  } catch (const Error& error) {
    Lose(error.what());
    return {};
  }
  return ids;
}

bool Reservation::LetGo() {
  if (stage_ != Stage::kStarting) return false;
  for (int member = 0; member < size(); ++member) {
    const auto bootstrap =
        RunnerBootstrap(context_.layout, booking(), member, context_.books.nodes());
    runners_[member].Attach(std::move(held_[member]).Release(bootstrap));
  }
  held_.clear();
  return true;
}

void Reservation::Connect() {
  if (stage_ != Stage::kStarting) return;
  stage_ = Stage::kStarted;
  for (RunnerHandle& runner : runners_) runner.Dial();
}

void Reservation::Send(int member, const protocol::Orders& orders) {
  if (member >= 0 && member < size()) runners_[member].Send(orders);
}

void Reservation::NoticeRemovedNodes() {
  for (int member = 0; member < size(); ++member) {
    const SeatRecord& seat = booking().seats[member];
    if (!seat.node_removed) continue;
    Lose(NodeRemoved(seat));
    runners_[member].End();
  }
}

void Reservation::Release() {
  stage_ = Stage::kReleasing;
  port_claims_.clear();
  for (RunnerHandle& runner : runners_) runner.End();
  OnRunnerGone();
}

protocol::ReservationHeld Reservation::Held() const {
  protocol::ReservationHeld held{.epoch = epoch_};
  for (const SeatRecord& seat : booking().seats) {
    held.seats.push_back({seat.share.node, kReplicaHost, seat.port});
  }
  return held;
}

void Reservation::MakeHandles() {
  runners_.clear();
  for (int member = 0; member < size(); ++member) {
    const auto on_report = [this, member](protocol::Report report, bool reconnected) {
      context_.act([&] {
        context_.outbox.Post(
            protocol::RunnerReported{epoch_, member, std::move(report), reconnected});
      });
    };
    const auto on_death = [this, member](const std::string& how) {
      context_.act([&] {
        Lose("its runner " + how);
        runners_[member].End();
      });
    };
    runners_.emplace_back(
        context_.loop, context_.layout.RunnerSocket(booking().cluster, epoch_, member),
        RunnerHandle::Handlers{
            .on_report = on_report,
            .on_death = on_death,
            .on_gone = [this] { context_.act([this] { OnRunnerGone(); }); },
            .on_failure = [this](std::string cause) { context_.outbox.Break(std::move(cause)); }});
  }
}

// False if a port is missing.
bool Reservation::Enqueue(std::vector<Fd> port_claims) {
  if (std::ssize(port_claims) != size()) return false;
  stage_ = Stage::kStarting;
  port_claims_ = std::move(port_claims);
  context_.on_startable(epoch_);
  return true;
}

// A child that the earlier engine was just starting cannot be found yet, but holds its claims.
void Reservation::Restart(int tries) {
  if (stage_ != Stage::kClearing) return;
  if (Enqueue(ClaimPorts(booking()))) return MakeHandles();
  if (tries == 1) return Lose("another program took its port");
  claim_retry_.After(kClaimPause, [this, tries] { context_.act([&] { Restart(tries - 1); }); });
}

void Reservation::Lose(std::string reason) {
  if (stage_ >= Stage::kLost) return;
  stage_ = Stage::kLost;
  held_.clear();
  context_.outbox.Post(protocol::ReservationLost{epoch_, std::move(reason)});
}

void Reservation::OnRunnerGone() {
  if (!std::ranges::all_of(runners_, &RunnerHandle::gone)) return;
  if (stage_ == Stage::kReleasing) context_.on_released(epoch_);
  if (stage_ == Stage::kClearing) Restart(kClaimTries);
}

}  // namespace muster::engine
