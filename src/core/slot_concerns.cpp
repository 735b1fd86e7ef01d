#include "core/slot_concerns.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "core/drain.h"
#include "core/failure_text.h"
#include "core/marks.h"
#include "core/orders.h"
#include "core/routes.h"
#include "protocol/wording.h"

namespace muster::core {
namespace {

using protocol::AsSentence;
using protocol::Concern;
using protocol::Phase;
using protocol::Relief;
using protocol::Roughly;
using std::chrono::seconds;

constexpr Duration kQuickStart = seconds(3);
// Past these, a wait that should end by itself counts as stuck.
constexpr Duration kUsualStart = seconds(60);
constexpr Duration kUsualAnswer = seconds(10);

Concern Passing(const char* kind, std::string cause) {
  return {.kind = kind, .cause = std::move(cause), .cure = protocol::kOnlyWait};
}

class SlotExplainer {
 public:
  SlotExplainer(const State& state, const Deployment& deployment, const Slot& slot, Time now,
                ConcernList& list)
      : state_(state), deployment_(deployment), slot_(slot), now_(now), list_(list) {}

  void Run() {
    if (slot_.successor) ExplainSuccessor(*slot_.successor);
    if (slot_.serving) ExplainHolder(*slot_.serving);
    for (const Gang& gang : slot_.stopping) ExplainExit(gang);
  }

 private:
  void Add(const Gang& gang, Concern concern, const std::string& trait = "") {
    concern.nodes.insert(concern.nodes.end(), gang.nodes.begin(), gang.nodes.end());
    list_.Add(slot_.ranks, std::move(concern), trait);
  }

  // Of the holder that the successor is to relieve.
  [[nodiscard]] std::optional<Displacement> Displaced() const {
    if (state_.drains.empty()) return std::nullopt;
    for (const Slot* server : deployment_.Servers(slot_)) {
      if (auto displaced = DisplacementOf(state_, *server->serving)) return displaced;
    }
    return std::nullopt;
  }

  void ExplainSuccessor(const Gang& gang) {
    if (gang.waiting) return ExplainRoom(gang);
    if (gang.Held() && !gang.AllHeard()) return ExplainSilence(gang);
    if (gang.Held() && !gang.Launched() && AwaitsExclusiveRanks(state_, deployment_, slot_)) {
      return Add(gang, Passing("awaits_rank",
                               "It starts once the earlier holder of its rank has ended, since "
                               "exclusive_ranks is set."));
    }
    const auto slowest = std::ranges::find_if(
        gang.members, [](const Member& member) { return member.In(Phase::kStarting); });
    Concern concern =
        slowest == gang.members.end()
            ? Passing("starting", "It is starting.")
            : ExplainStart(*slowest->report, gang.record.tuning.startup_timeout, now_);
    const bool slow = concern.kind != "starting";
    // The failure that it makes up for says as much.
    if (!slow && slot_.troubles.latest) return;
    if (slow && slot_.ranks.count > 1) {
      concern.cause += fmt::format(" That is rank {}, which the rest of its gang waits for.",
                                   slot_.ranks.first + (slowest - gang.members.begin()));
    }
    std::string trait = slow && !slowest->report->stack.empty() ? slowest->report->unready : "";
    if (const auto displaced = Displaced()) {
      concern.cause += fmt::format(" That is a move off draining node {}.", displaced->node);
      concern.nodes.push_back(displaced->node);
      trait += displaced->node;
    }
    Add(gang, std::move(concern), trait);
  }

  void ExplainRoom(const Gang& gang) {
    protocol::ReservationWaiting waiting = *gang.waiting;
    // On Kubernetes, another workload may take the room that was freed for it.
    if (waiting.relief == Relief::kReplaced && deployment_.Forerunners(slot_).empty()) {
      waiting.relief = Relief::kOthers;
    }
    Concern concern = ExplainWait(waiting);
    const auto displaced = Displaced();
    if (displaced) concern.nodes = {displaced->node};
    if (concern.kind != "no_room") return Add(gang, std::move(concern), waiting.reason);
    if (displaced) return ExplainBlockedDrain(gang, *displaced);

    // That makes the deployment unhealthy, even if the room may soon come.
    const bool lost_rank = deployment_.record.completed && Stranded(state_, deployment_, slot_);
    if (waiting.relief == Relief::kOthers && deployment_.Any(kStopping) && !lost_rank) {
      concern.severity = Severity::kInfo;
    } else if (Covered(deployment_, slot_)) {
      concern.severity = Severity::kWarning;
      concern.cause += " The old version serves meanwhile.";
    } else if (deployment_.CountOf(kVacant) < deployment_.WantedSlots()) {
      concern.severity = Severity::kWarning;
    }
    if (BlockedByOldReplicas(deployment_)) {
      concern.cure += " Old replicas make way only for successors of their own ranks.";
    }
    const std::string trait = concern.cause;
    Add(gang, std::move(concern), trait);
  }

  void ExplainBlockedDrain(const Gang& successor, const Displacement& displaced) {
    const std::string until = displaced.leave_at
                                  ? fmt::format("for {} more, and then stops with no successor",
                                                Roughly(*displaced.leave_at - now_))
                                  : "until there is room elsewhere";
    Add(successor,
        {.kind = "drain_blocked",
         .severity = Severity::kWarning,
         .cause = fmt::format("It serves on draining node {} {}. Its successor {}.", displaced.node,
                              until, successor.waiting->reason),
         .cure = ExplainWait(*successor.waiting).cure,
         .nodes = {displaced.node}},
        displaced.node);
  }

  void ExplainSilence(const Gang& gang) {
    const Duration silence = now_ - gang.silent_since;
    if (silence < kUsualAnswer) {
      return Add(gang, slot_.IsServing(gang)
                           ? Passing("recovering", "It has yet to report to the new controller.")
                           : Passing("starting", "It is starting."));
    }
    Add(gang,
        {.kind = "runner_silent",
         .severity = Severity::kWarning,
         .cause = fmt::format("It has a runner that has not answered for {}.", Roughly(silence)),
         .cure = "See whether its node is overloaded, frozen or cut off."});
  }

  void ExplainHolder(const Gang& gang) {
    if (!gang.AllHeard()) return ExplainSilence(gang);
    for (const Member& member : gang.members) {
      const protocol::Report& report = *member.report;
      if (report.failed_checks == 0) continue;
      Add(gang,
          {.kind = "health_check_failing",
           .severity = Severity::kWarning,
           .cause = fmt::format("It has failed {} in a row, and is replaced after 3. The last: {}",
                                Count(report.failed_checks, "health check"), report.check_failure),
           .cure = "Mend what the check complains of."},
          report.check_failure);
    }
    if (slot_.marks[kRetuning] || (slot_.marks[kUnacked] && !gang.Refuser())) {
      Add(gang, {.kind = "reconfiguring",
                 .cause = "It is taking in new settings or ranks.",
                 .cure = "Wait: reconfigure may take as long as startup_timeout_s."});
    } else if (slot_.ranks.end() > deployment_.WantedReplicas()) {
      Add(gang, Passing("surplus", "It stops once the ranks that are to stay all serve."));
    } else if (slot_.marks[kToReplace] && deployment_.pacing.awaits_callees) {
      Add(gang, Passing("awaits_turn", "It is updated after the deployments that it calls."),
          "callees");
    } else if (slot_.marks[kToReplace] || slot_.marks[kToRetune]) {
      Add(gang, {.kind = "awaits_turn",
                 .cause = "It awaits its turn in the rolling update.",
                 .cure = "Wait, or raise rolling_update_percentage to update more at once."});
    }
  }

  void ExplainExit(const Gang& gang) {
    const Exit& exit = gang.exit;
    const auto stuck = [&](const char* cause, const char* cure) {
      Add(gang,
          {.kind = "stop_stuck", .severity = Severity::kWarning, .cause = cause, .cure = cure},
          cause);
    };
    if (now_ < exit.deadline + kUsualAnswer) {
      const bool signalled = exit.stop_within || exit.released;
      const std::string cause =
          signalled
              ? "It is stopping."
              : fmt::format("It waits for its requests and callers to end, for at most {} more.",
                            Roughly(exit.deadline - now_));
      Add(gang, Passing("stopping", cause), signalled ? "" : "requests");
    } else if (!Unrouted(state_.routing, exit)) {
      stuck("It keeps its room until every gateway has confirmed routes without it.",
            "Find the gateway that does not answer, and restart it.");
    } else {
      stuck("It has been killed, but its processes are not yet known to be gone.",
            "See whether its node is frozen or cut off, and remove the node if it is lost.");
    }
  }

  const State& state_;
  const Deployment& deployment_;
  const Slot& slot_;
  Time now_;
  ConcernList& list_;
};

}  // namespace

void ExplainSlot(const State& state, const Deployment& deployment, const Slot& slot, Time now,
                 ConcernList& list) {
  SlotExplainer(state, deployment, slot, now, list).Run();
}

Concern ExplainWait(const protocol::ReservationWaiting& waiting) {
  const std::string cause = AsSentence("it " + SummaryOf(waiting.reason));
  if (waiting.cure.empty() || waiting.relief == Relief::kReplaced) {
    return Passing(waiting.relief == Relief::kTime ? "pod_starting" : "awaits_room", cause);
  }
  return {.kind = waiting.relief == Relief::kTime ? "pod_stuck" : "no_room",
          .severity = Severity::kError,
          .cause = cause,
          .cure = AsSentence(waiting.cure),
          .detail = DetailOf(waiting.reason)};
}

Concern ExplainStart(const protocol::Report& report, Duration timeout, Time now) {
  const Duration elapsed = now - report.launched_at;
  if (elapsed < kQuickStart) return Passing("starting", "It is starting.");
  const bool stuck = elapsed >= std::min(kUsualStart, timeout / 2);
  return {.kind = "slow_start",
          .severity = stuck ? Severity::kWarning : Severity::kInfo,
          .cause = AsSentence(fmt::format("it has been starting for {}{}{}", Roughly(elapsed),
                                          report.unready.empty() ? "" : ": ", report.unready)),
          .cure = fmt::format("Wait if that is usual for it, or else mend what it waits for. "
                              "startup_timeout_s allows {}.",
                              Roughly(timeout)),
          .detail = DetailOf(report.stack)};
}

}  // namespace muster::core
