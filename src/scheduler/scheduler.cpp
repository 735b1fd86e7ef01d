#include "scheduler/scheduler.h"

#include <algorithm>
#include <span>
#include <utility>

#include "scheduler/placement.h"

namespace muster::scheduler {
namespace {

using protocol::Relief;

constexpr std::size_t kMaxGathering = 32;  // Later gangs gather once earlier ones are placed.

}  // namespace

void Scheduler::Load(const std::vector<Node>& nodes, std::vector<Booking> bookings,
                     std::vector<Share> foreign) {
  room_ = empty_room_ = Room(nodes);
  const auto unlisted = [&](const Share& share) { return !room_.Find(share.node); };

  // Groups belong to their cluster, so these count towards no cap here.
  std::erase_if(foreign, unlisted);
  for (Share& share : foreign) share.runner = false;
  room_.Take(foreign);

  bookings_.clear();
  bookings_by_group_.clear();
  for (Booking& booking : bookings) {
    std::erase_if(booking.shares, unlisted);
    Book(booking.epoch, std::move(booking.shares));
  }
  waitlist_.RequeueAll(bookings_);
  changed_ = true;
}

void Scheduler::Reserve(const protocol::ReservationRequest& request) {
  if (bookings_.contains(request.epoch)) return;
  if (const Waiter* earlier = waitlist_.Find(request.epoch)) {
    if (earlier->request == request) return;
    changed_ = true;
  }
  const Standing standing = StandingOf(request);
  if (standing == Standing::kHeir) {
    new_heirs_.insert(request.epoch);
    changed_ = true;
  }
  waitlist_.Put(request, standing, bookings_);
}

void Scheduler::Release(Epoch epoch) {
  if (waitlist_.Find(epoch) != nullptr) {
    waitlist_.Remove(epoch);
    changed_ = true;
  } else if (Unbook(epoch)) {
    for (const Epoch successor : waitlist_.SuccessorsOf(epoch)) {
      waitlist_.Requeue(successor, Standing::kHeir, bookings_);
      new_heirs_.insert(successor);
    }
    changed_ = true;
  }
}

void Scheduler::Rebook(Epoch epoch, std::vector<Share> shares) {
  if (Unbook(epoch)) Book(epoch, std::move(shares));
}

Decisions Scheduler::Decide() {
  Decisions decisions;
  // A grant changes why those before it wait, and where they gather. The last round grants nothing.
  for (bool again = true; again;) {
    const std::size_t before = decisions.granted.size();
    Holds holds(room_);
    ServeHeirs(holds, decisions.granted);
    ServeInTurn(holds, decisions.granted);
    again = decisions.granted.size() > before;
    for (const Booking& booking : std::span(decisions.granted).subspan(before)) {
      for (const Epoch epoch : waitlist_.SuccessorsOf(booking.epoch)) {
        waitlist_.Requeue(epoch, waitlist_.At(epoch).standing, bookings_);
      }
    }
  }
  decisions.waiting = waitlist_.News();
  changed_ = false;
  new_heirs_.clear();
  return decisions;
}

void Scheduler::Book(Epoch epoch, std::vector<Share> shares) {
  waitlist_.Remove(epoch);
  room_.Take(shares);
  if (!shares.empty()) bookings_by_group_[shares.front().group].insert(epoch);
  bookings_[epoch] = std::move(shares);
  changed_ = true;
}

bool Scheduler::Unbook(Epoch epoch) {
  const auto booking = bookings_.extract(epoch);
  if (!booking) return false;
  const std::vector<Share>& shares = booking.mapped();
  if (shares.empty()) return true;
  for (const Epoch gang : gathering_) {
    Waiter* waiting = waitlist_.Find(gang);
    if (waiting != nullptr) waiting->claim.NoteRelease(waiting->kind().demand, shares, room_);
  }
  room_.Return(shares);
  const auto group = bookings_by_group_.find(shares.front().group);
  group->second.erase(epoch);
  if (group->second.empty()) bookings_by_group_.erase(group);
  return true;
}

// A successor that is given up before it is placed hands its standing on to the next.
Standing Scheduler::StandingOf(const protocol::ReservationRequest& request) {
  Standing standing = request.restores ? Standing::kSuccessor : Standing::kNewcomer;
  for (const Epoch epoch : request.replaces) {
    const Waiter* waiter = waitlist_.Find(epoch);
    if (waiter != nullptr) standing = std::max(standing, waiter->standing);
  }
  return standing;
}

// What replaces several bookings gets their room one at a time, and must not lose it meanwhile.
void Scheduler::ServeHeirs(Holds& holds, std::vector<Booking>& granted) {
  std::map<std::pair<bool, Turn>, Epoch> heirs;
  for (const auto& [kind, queue] : waitlist_.queues()) {
    if (kind.standing != Standing::kHeir) continue;
    for (const auto& [turn, epoch] : queue.requests) {
      heirs[{!new_heirs_.contains(epoch), turn}] = epoch;
    }
  }
  for (const auto& [order, epoch] : heirs) {
    Waiter& heir = waitlist_.At(epoch);
    const std::optional<Diagnosis> of_earlier_heirs = heir.queue().diagnosis;
    if (Serve(heir, holds, granted)) continue;
    const Kind& kind = heir.kind();
    if (auto shares = PlaceInstead(kind.demand, room_, kind.replaced).shares) {
      holds.Add({Respect::kHandovers, kind.demand.group, *std::move(shares)});
    } else {
      heir.queue().diagnosis = of_earlier_heirs;
      waitlist_.Requeue(epoch, Standing::kSuccessor, bookings_);
      changed_ = true;
    }
  }
}

// Merges the queues by turn, dropping each one whose first request does not fit.
void Scheduler::ServeInTurn(Holds& holds, std::vector<Booking>& granted) {
  std::map<Turn, Epoch> heads;
  for (const auto& [kind, queue] : waitlist_.queues()) {
    if (kind.standing != Standing::kHeir) heads.insert(*queue.requests.begin());
  }
  gathering_.clear();
  while (!heads.empty()) {
    Waiter& waiter = waitlist_.At(heads.extract(heads.begin()).mapped());
    Queue& queue = waiter.queue();
    if (changed_ || !queue.diagnosis) {
      const auto next = queue.requests.upper_bound(waiter.turn);
      const auto follower = next == queue.requests.end() ? std::nullopt : std::optional(*next);
      queue.claimed.reset();
      if (Serve(waiter, holds, granted)) {
        if (follower) heads.insert(*follower);
        continue;
      }
    }
    if (waiter.kind().demand.size() == 1 || queue.diagnosis->relief == Relief::kNewNodes) continue;
    if (gathering_.size() == kMaxGathering) continue;
    if (heads.empty()) {
      gathering_.push_back(waiter.request.epoch);  // There is no one to hold back, for now.
    } else {
      HoldRoomFor(waiter, holds);
    }
  }
}

// Books the request, or gives its queue a diagnosis.
bool Scheduler::Serve(Waiter& waiter, Holds& holds, std::vector<Booking>& granted) {
  const Kind& kind = waiter.kind();
  holds.Show(kind.standing == Standing::kNewcomer ? Respect::kAll : Respect::kHandovers);
  const Placement placement =
      Place(kind.demand, room_, kind.replaced, waiter.request.avoid, waiter.request.prefer);
  if (!placement.shares) {
    waiter.queue().diagnosis =
        Diagnose(kind.demand, ReliefFor(kind), placement.gave_up, room_, holds);
    return false;
  }
  if (WaitsForABetterPlace(waiter, placement)) {
    waiter.queue().diagnosis = {Relief::kReplaced,
                                "takes the place of what it replaces, once that has stopped"};
    return false;
  }
  const Epoch epoch = waiter.request.epoch;
  Book(epoch, *placement.shares);
  granted.push_back({epoch, *placement.shares});
  return true;
}

bool Scheduler::WaitsForABetterPlace(const Waiter& waiter, const Placement& free_now) {
  const Kind& kind = waiter.kind();
  if (!kind.replaced_are_stopping) return false;
  const Placement soon = PlaceInstead(kind.demand, room_, kind.replaced, waiter.request.avoid);
  return soon.shares && IsBetter(soon, free_now, kind.demand, room_);
}

Relief Scheduler::ReliefFor(const Kind& kind) {
  if (!kind.replaced.empty() && PlaceInstead(kind.demand, room_, kind.replaced).shares) {
    return Relief::kReplaced;
  }
  return Place(kind.demand, empty_room_).shares ? Relief::kOthers : Relief::kNewNodes;
}

void Scheduler::HoldRoomFor(const Waiter& gang, Holds& holds) {
  std::optional<std::vector<Share>>& claimed = gang.queue().claimed;
  if (!claimed) {
    holds.Show(Respect::kAll);
    claimed = StakeClaim(gang);
  }
  if (claimed->empty()) return;
  holds.Add({Respect::kAll, gang.request.group, *claimed});
  gathering_.push_back(gang.request.epoch);
}

// The rest of its group will not leave to make room for it.
std::vector<Share> Scheduler::StakeClaim(const Waiter& gang) {
  const protocol::ReservationRequest& request = gang.request;
  std::set<Epoch> staying;
  const auto group = bookings_by_group_.find(request.group);
  if (!request.group.empty() && group != bookings_by_group_.end()) staying = group->second;
  for (const Epoch epoch : request.replaces) staying.erase(epoch);

  for (const Epoch epoch : staying) empty_room_.Take(bookings_.at(epoch));
  room_.Return(gang.kind().replaced);
  std::vector<Share> claimed = gang.claim.Stake(gang.kind().demand, room_, empty_room_);
  room_.Take(gang.kind().replaced);
  for (const Epoch epoch : staying) empty_room_.Return(bookings_.at(epoch));
  return claimed;
}

}  // namespace muster::scheduler
