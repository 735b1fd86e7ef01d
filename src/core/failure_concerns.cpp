#include "core/failure_concerns.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/core.h>

#include "base/text.h"
#include "core/failure_text.h"
#include "core/failures.h"
#include "protocol/wording.h"

namespace muster::core {
namespace {

using protocol::Concern;
using protocol::Mishap;
using protocol::Roughly;

struct Remedy {
  const char* kind;
  const char* cure;
};

Remedy RemedyFor(const Failure& failure) {
  switch (failure.mishap) {
    case Mishap::kOutOfMemory:
      return {"out_of_memory",
              "Give it more memory, or make it use less, as with a lower max_ongoing_requests."};
    case Mishap::kUnhealthy:
      return {
          "health_check_failed",
          "Mend what the check complains of. If it is only slow, raise health_check_timeout_s."};
    case Mishap::kRejected:
      return {"reconfigure_failed", "Mend the user_config or reconfigure, and deploy again."};
    case Mishap::kTimedOut:
      return {"start_timed_out",
              "Mend what it waits for. If it is only slow, raise startup_timeout_s."};
    case Mishap::kSetupFailed:
      return {"start_failed", "Mend the runtime_env, and deploy again."};
    case Mishap::kNotLaunched:
      return {"start_failed", "Mend the command or its folder, and deploy again."};
    case Mishap::kRaised:
    case Mishap::kExited:
    case Mishap::kNone:
      break;
  }
  if (failure.fault == Fault::kStart) {
    return {"start_failed", "Mend the code or what it needs, and deploy again."};
  }
  if (failure.fault == Fault::kRoom) {
    return {"no_room", "Add a node that it fits on or ask for less, and deploy again."};
  }
  if (failure.fault == Fault::kDrain) {
    return {"drain_gap", "Make room for its successor on another node, or undrain the node."};
  }
  if (failure.mishap == Mishap::kExited) {
    return {"crashed", "See its last output, or `muster logs`, for why it ended."};
  }
  return {"replica_lost", "If this recurs, look at the health of its node."};
}

// " That was replica a-7-0 (rank 2) on node b, 40 s ago."
std::string Whereabouts(const Failure& failure, Time now) {
  if (failure.replica.empty()) return "";
  return fmt::format(" That was replica {} (rank {}){}, {} ago.", failure.replica, failure.rank,
                     failure.node.empty() ? "" : " on node " + failure.node,
                     Roughly(now - failure.time));
}

Concern ConcernAbout(const Failure& failure, Severity severity, Time now) {
  const Remedy remedy = RemedyFor(failure);
  Concern concern{.kind = remedy.kind,
                  .severity = severity,
                  .cause = protocol::AsSentence(failure.gist) + Whereabouts(failure, now),
                  .cure = remedy.cure,
                  .detail = DetailOf(failure.message)};
  if (!failure.node.empty()) concern.nodes = {failure.node};
  if (!failure.replica.empty()) concern.replicas = {failure.replica};
  return concern;
}

std::string NextTry(const Slot& slot, Time now) {
  const Troubles& troubles = slot.troubles;
  std::string text;
  if (troubles.failed_starts > 1) {
    text = fmt::format(" {} starts in a row have failed.", troubles.failed_starts);
  } else if (troubles.crashes > 1) {
    text = fmt::format(" It is in a crash loop, with {} short lives in a row.", troubles.crashes);
  }
  if (!slot.successor) return text;
  const Duration backoff = slot.successor->launch_after - now;
  if (backoff < std::chrono::seconds(1)) return text + " Another is on its way.";
  return fmt::format("{} The next try backs off for {} more.", text, Roughly(backoff));
}

void ExplainHalt(const DeploymentRecord& record, Time now, ConcernList& list) {
  const Failure& failure = *record.halted;
  // A callee's failure is listed under the callee.
  if (!failure.of_callee) {
    Concern cause = ConcernAbout(failure, Severity::kError, now);
    cause.subject = failure.replica.empty() ? "the release" : fmt::format("rank {}", failure.rank);
    // The text of a halt has its own line before that of its cause.
    cause.detail = DetailOf(cause.detail);
    list.Add(std::move(cause));
  }
  list.Add({.kind = "halted",
            .severity = Severity::kError,
            .subject = "the release",
            .cause = failure.message.substr(0, failure.message.find(kHowToRetry)),
            .cure = record.last_good
                        ? "Mend that and deploy again, or go back with `muster rollback`."
                        : "Mend that, and deploy again."});
}

// One that has been replaced is only news, unless its rank keeps failing.
void ExplainIncidents(const Deployment& deployment, Time now, ConcernList& list) {
  std::map<Ranks, int> times;
  for (const Incident& incident : deployment.incidents) {
    if (now - incident.failure.time < kFailureMemory) ++times[incident.ranks];
  }
  for (const auto& [ranks, failure] : deployment.incidents | std::views::reverse) {
    if (now - failure.time >= kFailureMemory) continue;
    const auto slot = deployment.slots.find(ranks);
    if (slot != deployment.slots.end()) {
      const std::optional<Failure>& present = slot->second.troubles.latest;
      if (present && present->gist == failure.gist) continue;
    }
    const bool recurs = times[ranks] >= kStrikesASlot;
    Concern concern = ConcernAbout(failure, recurs ? Severity::kWarning : Severity::kInfo, now);
    if (recurs) {
      concern.cause += fmt::format(" That rank has failed {} in the last {}.",
                                   Count(times[ranks], "time"), Roughly(kFailureMemory));
    } else if (slot != deployment.slots.end() && slot->second.serving) {
      concern.cause += " It has been replaced.";
    }
    list.Add(ranks, std::move(concern), failure.gist);
  }
}

}  // namespace

void ExplainFailures(const Deployment& deployment, Time now, ConcernList& list) {
  const DeploymentRecord& record = deployment.record;
  if (record.deleting) return;
  if (record.halted) ExplainHalt(record, now, list);
  for (const auto& [ranks, slot] : deployment.slots) {
    const std::optional<Failure>& failure = slot.troubles.latest;
    if (!failure || (record.halted && record.halted->gist == failure->gist)) continue;
    const bool grave = HasSpentItsBudget(deployment, slot);
    Concern concern = ConcernAbout(*failure, grave ? Severity::kError : Severity::kWarning, now);
    concern.cause += NextTry(slot, now);
    list.Add(ranks, std::move(concern), failure->gist);
  }
  ExplainIncidents(deployment, now, list);
}

}  // namespace muster::core
