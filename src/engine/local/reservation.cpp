#include "engine/local/reservation.h"

#include <algorithm>
#include <optional>

#include "engine/local/spawn.h"
#include "protocol/log_files.h"

namespace muster::engine {
namespace {

constexpr int kClaimTries = 40;
constexpr Duration kClaimPause{50};

// All of them, or none.
std::vector<Fd> ClaimPorts(const BookingRecord& booking) {
  std::vector<Fd> claims;
  for (const int port : booking.Ports()) {
    if (port == 0 || !claims.emplace_back(ClaimPort(port))) return {};
  }
  return claims;
}

std::optional<std::string> NodeRemoved(const SeatRecord& seat) {
  const auto bundle = std::ranges::find_if(seat.bundles, &BundleRecord::node_removed);
  if (bundle == seat.bundles.end()) return std::nullopt;
  return "its node " + bundle->share.node + " was removed";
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
  if (booking().room_only) {
    stage_ = Stage::kStarted;
  } else if (!Enqueue(std::move(port_claims))) {
    Lose(0, "this machine has no free port");
  }
}

Reservation::Losses Reservation::Adopt() {
  const std::vector<SeatRecord>& seats = booking().seats;
  const bool whole =
      std::ranges::none_of(seats, [](const auto& seat) { return NodeRemoved(seat).has_value(); });
  // Any runner that was started for it would still hold its port.
  const bool started = booking().started || booking().room_only;
  if (!started && whole && Enqueue(ClaimPorts(booking()))) return {};

  if (started) stage_ = Stage::kStarted;
  std::vector<bool> alive(size());
  for (int member = 0; member < size(); ++member) {
    alive[member] = runners_[member].Adopt(seats[member].runner);
  }
  Losses losses;
  MarkRemovedNodes(losses);
  for (int member = 0; member < size(); ++member) {
    if (lost_.contains(member)) continue;
    if (stage_ != Stage::kStarted) {
      runners_[member].End();
    } else if (alive[member]) {
      runners_[member].Dial();
    } else {
      MarkLost(member, RunnerMissing(seats[member]), losses);
    }
  }
  return losses;
}

std::vector<ProcessId> Reservation::Spawn() {
  const std::vector<Fd> claims = std::exchange(port_claims_, {});
  if (stage_ != Stage::kStarting) return {};
  std::vector<ProcessId> ids;
  for (int member = 0; member < size(); ++member) {
    try {
      const auto options = RunnerOptions(context_.layout, booking(), member, claims);
      ids.push_back(held_.emplace_back(options).id());
    } catch (const Error& error) {
      Lose(member, error.what());
      return {};
    }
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
  if (member < 0 || member >= size()) return;
  if (!orders.stop_within) log_names_[member] = protocol::LogNameOf(orders.identity);
  runners_[member].Send(orders);
}

void Reservation::NoticeRemovedNodes() {
  Losses news;
  MarkRemovedNodes(news);
  Announce(std::move(news));
}

void Reservation::Release() {
  stage_ = Stage::kReleasing;
  port_claims_.clear();
  for (RunnerHandle& runner : runners_) runner.End();
  OnRunnerGone();
}

protocol::ReservationHeld Reservation::Held() const {
  protocol::ReservationHeld held{.epoch = epoch_,
                                 .rendezvous_port = booking().rendezvous_port.value_or(0)};
  for (const SeatRecord& seat : booking().seats) {
    if (!booking().room_only) held.seats.push_back({seat.node(), kReplicaHost, seat.port});
    for (const BundleRecord& bundle : seat.bundles) held.nodes.push_back(bundle.share.node);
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
      context_.act([&] { Lose(member, "its runner " + how); });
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
  if (port_claims.size() != booking().Ports().size()) return false;
  stage_ = Stage::kStarting;
  port_claims_ = std::move(port_claims);
  context_.on_startable(epoch_);
  return true;
}

// A child that the earlier engine was just starting cannot be found yet, but holds its claims.
void Reservation::Restart(int tries) {
  if (stage_ != Stage::kClearing) return;
  if (Enqueue(ClaimPorts(booking()))) return MakeHandles();
  if (tries == 1) return Lose(0, "another program took its port");
  claim_retry_.After(kClaimPause, [this, tries] { context_.act([&] { Restart(tries - 1); }); });
}

void Reservation::Lose(int member, const std::string& reason) {
  Losses news;
  MarkLost(member, reason, news);
  Announce(std::move(news));
}

void Reservation::MarkRemovedNodes(Losses& news) {
  const std::vector<SeatRecord>& seats = booking().seats;
  for (int member = 0; member < std::ssize(seats); ++member) {
    const auto reason = NodeRemoved(seats[member]);
    if (reason) MarkLost(member, *reason, news, /*node_gone=*/true);
  }
}

void Reservation::Announce(Losses news) {
  for (protocol::ReservationLost& lost : news) {
    NoteInLog(lost);
    context_.outbox.Post(std::move(lost));
  }
}

// Its runner can no longer say how it ended.
void Reservation::NoteInLog(const protocol::ReservationLost& lost) const {
  const auto name = log_names_.find(lost.member);
  if (name == log_names_.end()) return;
  protocol::WriteLogExit(context_.layout.ReplicaLogs() / name->second,
                         {.time = context_.loop.Now(),
                          .reason = "It was lost: " + lost.reason + ".",
                          .failed = true,
                          .out_of_memory = lost.out_of_memory});
}

void Reservation::MarkLost(int member, const std::string& reason, Losses& news, bool node_gone) {
  if (stage_ == Stage::kReleasing || !lost_.insert(member).second) return;
  if (member < size()) runners_[member].End();
  news.push_back({epoch_, reason, member, node_gone});
  if (stage_ >= Stage::kStarted) return;

  stage_ = Stage::kFailed;
  held_.clear();
  for (int other = 0; other < size(); ++other) {
    MarkLost(other, "another member could not start: " + reason, news);
  }
}

void Reservation::OnRunnerGone() {
  if (!std::ranges::all_of(runners_, &RunnerHandle::gone)) return;
  if (stage_ == Stage::kReleasing) context_.on_released(epoch_);
  if (stage_ == Stage::kClearing) Restart(kClaimTries);
}

}  // namespace muster::engine
