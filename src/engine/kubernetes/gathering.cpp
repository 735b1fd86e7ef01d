#include "engine/kubernetes/gathering.h"

#include <algorithm>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "engine/kubernetes/census.h"
#include "engine/kubernetes/holding.h"
#include "engine/kubernetes/parking.h"
#include "engine/kubernetes/reasons.h"
#include "engine/kubernetes/relief.h"

namespace muster::engine::pods {
namespace {

using protocol::Relief;
using std::chrono::seconds;

constexpr Duration kFirstBackoff = seconds(1);
constexpr Duration kLongestBackoff = seconds(60);
// For a Pod that was asked for to show, and for one that was adopted to be asked for again.
constexpr Duration kTimeToShow = seconds(30);
// For the scheduler to finish with a gang, and for a Pod that is going to free its room.
constexpr Duration kTimeToSettle = seconds(3);
constexpr Duration kSlowStart = seconds(10);
constexpr int kMaxStartingWorkers = 16;

// Differs from cluster to cluster, and from one call's arguments to another's.
std::uint32_t Scatter(const State& state, Epoch epoch, int salt) {
  const std::string seed = fmt::format("{}/{}/{}", state.pod_prefix, epoch, salt);
  std::uint32_t value = 0;
  std::seed_seq(seed.begin(), seed.end()).generate(&value, &value + 1);
  return value;
}

// A Pod's address may pass to another Pod before a gateway has heard. Its port will hardly match.
int PortFor(const State& state, const Part& part) {
  return 10'000 + static_cast<int>(2 * (Scatter(state, part.epoch, part.index) % 9'000));
}

class Gathering {
 public:
  Gathering(Turn& turn, Census& census, Reservation& reservation)
      : turn_(turn), state_(turn.state), census_(census), reservation_(reservation) {}

  // Returns whether the reservation is to be forgotten.
  bool Review() {
    if (reservation_.stage == Stage::kGathering) ReviewPods();
    if (reservation_.stage == Stage::kQueued && reservation_.request) ReviewQueued();
    return answered_ || (reservation_.stage == Stage::kQueued && !reservation_.request);
  }

 private:
  [[nodiscard]] const protocol::ReservationRequest& request() const {
    return *reservation_.request;
  }

  [[nodiscard]] auto PlansWithout(std::span<const Epoch> others) const {
    return PlansFor(request(), state_.config, state_.nodes, census_.LimitsFor(request(), others));
  }

  void ReviewQueued() {
    if (!turn_.HasCome(reservation_.not_before) || census_.YieldsToHeir(reservation_)) return;
    if (reservation_.ladder.empty() && !MakeLadder()) return;
    answered_ = GrantParked(turn_, request(), reservation_.ladder.front());
    if (answered_) return;
    if (!request().pool.empty() && census_.starting_workers() >= kMaxStartingWorkers) {
      reservation_.ladder.clear();
      return Tell(turn_, reservation_, Relief::kOthers,
                  "waits until the Pods of other workers have started");
    }
    AskForPods();
  }

  bool MakeLadder() {
    auto plans = PlansWithout({});
    if (auto* ladder = std::get_if<Ladder>(&plans)) {
      reservation_.ladder = std::move(*ladder);
      reservation_.had_choice = reservation_.ladder.size() > 1;
      reservation_.planned_in = state_.world;
    } else if (const auto* capped = std::get_if<Capped>(&plans)) {
      WaitUnderCap(*capped);
    } else {
      const Refusal& refusal = std::get<Refusal>(plans);
      Tell(turn_, reservation_, Relief::kNewNodes, refusal.reason, refusal.cure);
    }
    return !reservation_.ladder.empty();
  }

  void WaitUnderCap(const Capped& capped) {
    const auto uncapped = PlansFor(request(), state_.config, state_.nodes, {});
    const Ladder* ladder = std::get_if<Ladder>(&uncapped);
    Relief relief = Relief::kNewNodes;
    if (ladder != nullptr) {
      answered_ = std::ranges::any_of(
          *ladder, [&](const Plan& plan) { return GrantParked(turn_, request(), plan); });
      if (answered_) return;
      EvictParked(turn_);
      const bool enough = std::holds_alternative<Ladder>(PlansWithout(request().replaces));
      relief = enough ? Relief::kReplaced : Relief::kOthers;
    }
    Tell(turn_, reservation_, relief,
         fmt::format("needs more than the maxReplicas of worker group '{}' allow",
                     fmt::join(capped.worker_groups, "' or '")),
         "raise maxReplicas, or ask for less");
  }

  void AskForPods() {
    const Plan& plan = reservation_.ladder.front();
    reservation_.stage = Stage::kGathering;
    reservation_.asked_at = turn_.now;
    reservation_.could_fit = CouldFit();
    ++reservation_.attempts;
    for (PodPlan pod : plan.pods) {
      Part& part = pod.part;
      part.term = state_.term;
      part.attempt = reservation_.attempts;
      part.port = PortFor(state_, part);
      part.rank_lease = state_.config.rank_lease;
      const std::string name = fmt::format("{}-{}-{}-t{}a{}", state_.pod_prefix, part.epoch,
                                           part.index, part.term, part.attempt);
      reservation_.places.push_back({.pod = name, .part = part});
      turn_.step.commands.emplace_back(
          CreatePod{name, std::move(pod), request().strategy, request().code, request().needs_sdk});
    }
    census_.Add(reservation_);
    turn_.HasCome(turn_.now + kTimeToShow);
  }

  // A node that is full only by `max_per_node` could take it once others have left.
  [[nodiscard]] bool CouldFit() const {
    const auto plans = PlansFor(request(), state_.config, state_.nodes, {});
    const Ladder* ladder = std::get_if<Ladder>(&plans);
    return ladder != nullptr && FitsEmpty(ladder->back(), request().strategy, state_.nodes);
  }

  void ReviewPods() {
    const Progress progress = ProgressOf(state_, reservation_);
    if (!progress.ending.empty()) return SetBack(turn_, reservation_, progress.ending, false);
    if (census_.OverNodeCap(reservation_)) return GiveBack(state_, reservation_);
    if (progress.running == reservation_.places.size()) return Hold(turn_, reservation_);
    const bool unproven = progress.unseen || !reservation_.request;
    if (unproven && turn_.HasCome(reservation_.asked_at + kTimeToShow)) {
      return GiveBack(state_, reservation_);
    }
    if (!progress.partial()) reservation_.partial_since.reset();
    if (progress.stuck()) return ReviewStuck(progress);
    if (progress.bound == reservation_.places.size()) reservation_.stuck_since.reset();
    TellOfStart(progress);
  }

  void TellOfStart(const Progress& progress) {
    if (!progress.hindrance.empty()) {
      Tell(turn_, reservation_, Relief::kTime, "cannot start, since " + progress.hindrance,
           "mend the Pod template, or what it names");
    } else if (progress.bound == reservation_.places.size()) {
      if (!reservation_.told && !turn_.HasCome(reservation_.asked_at + kSlowStart)) return;
      const Place& first = reservation_.places.front();
      Tell(turn_, reservation_, Relief::kTime,
           fmt::format("waits for node {} to pull the images and start the Pod {}", first.node,
                       first.pod));
    } else if (!reservation_.told && turn_.HasCome(reservation_.asked_at + kSlowStart)) {
      Tell(turn_, reservation_, Relief::kOthers,
           "waits for the scheduler to look at the Pod " + reservation_.places.front().pod);
    }
  }

  void ReviewStuck(const Progress& progress) {
    Ladder rest = reservation_.ladder;
    if (rest.empty() || census_.YieldsToHeir(reservation_) || PlanIsOutdated()) {
      return GiveBack(state_, reservation_);
    }
    if (rest.size() > 1) {
      GiveBack(state_, reservation_);
      reservation_.ladder.assign(rest.begin() + 1, rest.end());
      return;
    }
    answered_ = GrantParked(turn_, request(), rest.front());
    if (answered_) return;
    if (reservation_.could_fit) EvictParked(turn_);
    TellOfShortage(progress);
    if (reservation_.places.size() > 1) ReviewStuckGang(progress);
  }

  bool PlanIsOutdated() {
    if (std::exchange(reservation_.planned_in, state_.world) == state_.world) return false;
    reservation_.could_fit = CouldFit();
    const auto plans = PlansWithout({});
    const Ladder* ladder = std::get_if<Ladder>(&plans);
    return ladder == nullptr || ladder->back() != reservation_.ladder.back();
  }

  void TellOfShortage(const Progress& progress) {
    Relief relief = Relief::kNewNodes;
    if (reservation_.could_fit) {
      const bool crowded = BlamesOtherPods(progress.unschedulable) || request().max_per_node > 0;
      relief =
          crowded ? ReliefWhenShort(turn_, reservation_, progress.unschedulable) : Relief::kOthers;
    }
    const std::string reason = fmt::format("{}: {}", NeedOf(reservation_.ladder.front()),
                                           InPlainWords(progress.unschedulable));
    if (relief == Relief::kReplaced) {
      return Tell(turn_, reservation_, relief, reason + "; what it replaces has to stop first");
    }
    Tell(turn_, reservation_, relief, reason, "add a node, or ask for less");
  }

  // Two gangs that each held a part of the room would wait for ever.
  void ReviewStuckGang(const Progress& progress) {
    if (!progress.partial() && !reservation_.had_choice) return;
    if (progress.partial() && !reservation_.partial_since) reservation_.partial_since = turn_.now;
    const bool yields = progress.partial() && census_.YieldsPartialRoom(reservation_);
    const Duration timeout = state_.config.gang_timeout;
    const Time since = reservation_.partial_since.value_or(reservation_.asked_at);
    if (turn_.HasCome(since + (yields ? std::min(kTimeToSettle, timeout) : timeout))) {
      SetBack(turn_, reservation_, "", true);
    }
  }

  Turn& turn_;
  State& state_;
  Census& census_;
  Reservation& reservation_;
  bool answered_ = false;  // By a parked worker.
};

}  // namespace

void Gather(Turn& turn) {
  auto& reservations = turn.state.reservations;
  std::vector<Reservation*> waiting;
  for (auto& [epoch, reservation] : reservations) {
    if (reservation.stage < Stage::kHeld) waiting.push_back(&reservation);
  }
  if (waiting.empty()) return;
  std::ranges::sort(waiting, {},
                    [](const auto* one) { return std::pair(!one->heir_until, one->epoch); });
  Census census(turn);
  const std::int64_t world = turn.state.world;
  for (Reservation* reservation : waiting) {
    if (Gathering(turn, census, *reservation).Review()) reservations.erase(reservation->epoch);
  }
  // The census still counts the Pods that were given back.
  if (turn.state.world != world) turn.step.wake_at = turn.now;
}

void GiveBack(State& state, Reservation& reservation) {
  reservation.stage = Stage::kQueued;
  reservation.places.clear();
  reservation.ladder.clear();
  reservation.partial_since.reset();
  ++state.world;
}

void SetBack(Turn& turn, Reservation& reservation, const std::string& fault, bool short_of_room) {
  GiveBack(turn.state, reservation);
  if (!reservation.request) return;
  // At random, so that gangs of different clusters do not keep colliding.
  const Duration longest =
      std::min(kFirstBackoff * (2 << std::min(reservation.setbacks++, 16)), kLongestBackoff);
  const auto scatter = Scatter(turn.state, reservation.epoch, -reservation.setbacks);
  reservation.not_before = turn.now + longest / 2 + Duration(scatter % (longest.count() / 2));
  if (fault.empty()) return;
  Tell(turn, reservation,
       short_of_room ? ReliefWhenShort(turn, reservation, fault) : Relief::kOthers,
       "will try again, since " + fault, "see what `kubectl get events` says of its Pods");
}

}  // namespace muster::engine::pods
