#include "core/decider.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "base/overloaded.h"
#include "core/advice.h"
#include "core/autoscaling.h"
#include "core/identity.h"
#include "protocol/wording.h"

namespace muster::core {
namespace {

// An answer that is overdue is still awaited, since the first may have large modules to import.
constexpr Duration kAnswerDueIn = std::chrono::seconds(10);
constexpr Duration kAnswerAwaitedFor = std::chrono::seconds(300);
constexpr Duration kFirstDeciderPause = std::chrono::seconds(1);
constexpr Duration kLongestDeciderPause = std::chrono::seconds(60);

// Null if no deployment follows a policy.
const spec::Code* CodeOfPolicies(const App& app) {
  for (const auto& [row, deployment] : app.deployments) {
    if (FollowsPolicy(app, deployment)) return &deployment.Wanted()->launch.code;
  }
  return nullptr;
}

Duration AskingPeriodOf(const App& app) {
  Duration period = kAnswerDueIn;
  for (const auto& [row, deployment] : app.deployments) {
    if (!FollowsPolicy(app, deployment)) continue;
    period = std::min(period, LoadPeriodOf(*AutoscalingOf(deployment)));
  }
  return period;
}

void BeginDecider(Turn& turn, App& app, const spec::Code& code) {
  const Epoch epoch = turn.NewEpoch();
  app.decider = {.epoch = epoch, .code = code, .pause = app.decider.pause};
  turn.state.deciders.emplace(epoch, app.name());
  turn.Run(
      Reserve{{.epoch = epoch, .bundles = {protocol::Bundle{}}, .code = spec::DigestsOf(code)}});
}

void EndDecider(Turn& turn, App& app) {
  const std::optional<Epoch> epoch = std::exchange(app.decider, {}).epoch;
  turn.state.decider_alarms.Clear(app.name());
  for (auto& [row, deployment] : app.deployments) deployment.autoscaler.advice = {};
  if (!epoch) return;
  turn.state.deciders.erase(*epoch);
  turn.state.strays.emplace(*epoch, Exit{.released = true});
  turn.Run(Release{*epoch});
}

void GiveUpDecider(Turn& turn, App& app, const std::string& why) {
  const Duration pause =
      std::clamp(2 * app.decider.pause, kFirstDeciderPause, kLongestDeciderPause);
  spec::Code code = app.decider.code;
  EndDecider(turn, app);
  app.decider = {.code = std::move(code), .due = turn.now + pause, .pause = pause};
  WithdrawAdvice(turn, app, "The process that runs the autoscaling policy failed: " + why);
}

void OrderDecider(Turn& turn, const App& app) {
  const Decider& decider = app.decider;
  const protocol::Identity identity{.app = app.name(),
                                    .replica = ReplicaIdOf(turn.state.cluster, *decider.epoch, 0),
                                    .epoch = *decider.epoch};
  turn.Run(SendOrders{.epoch = *decider.epoch,
                      .orders = {.term = turn.state.term,
                                 .job = protocol::Job::kDecide,
                                 .identity = identity,
                                 .launch = {.code = decider.code},
                                 .question = decider.question}});
}

// One question at a time, so nothing piles up behind a slow policy.
void AskDecider(Turn& turn, App& app) {
  Decider& decider = app.decider;
  decider.question = {decider.question.serial + 1,
                      protocol::Encode(QuestionFor(turn.state, app, turn.now))};
  decider.asked_at = turn.now;
  decider.due = turn.now + kAnswerDueIn;
  OrderDecider(turn, app);
}

void HandleSilence(Turn& turn, App& app) {
  Decider& decider = app.decider;
  decider.due = *decider.asked_at + kAnswerAwaitedFor;
  if (turn.now >= *decider.due) {
    return GiveUpDecider(turn, app,
                         fmt::format("it gave no answer in {} s", ToSeconds(kAnswerAwaitedFor)));
  }
  WithdrawAdvice(
      turn, app,
      fmt::format("The autoscaling policy has run for over {} s.", ToSeconds(kAnswerDueIn)));
}

void HandleAnswer(Turn& turn, App& app, const spec::JsonText& body) {
  protocol::ScalingAnswer answer;
  try {
    answer = protocol::Decode<protocol::ScalingAnswer>(body);
  } catch (const Error& error) {
    return GiveUpDecider(turn, app, error.what());
  }
  app.decider.asked_at.reset();
  app.decider.pause = {};
  app.decider.due = turn.now + AskingPeriodOf(app);
  TakeAdvice(turn, app, answer);
}

void HandleDeciderReport(Turn& turn, App& app, const protocol::RunnerReported& reported) {
  const protocol::Report& report = reported.report;
  Decider& decider = app.decider;
  if (report.phase == protocol::Phase::kExited) return GiveUpDecider(turn, app, report.failure);
  if (report.phase == protocol::Phase::kIdle || reported.reconnected) OrderDecider(turn, app);
  if (report.phase != protocol::Phase::kReady) return;
  if (decider.question.serial == 0) {
    AskDecider(turn, app);
  } else if (decider.asked_at && report.answer.serial == decider.question.serial) {
    HandleAnswer(turn, app, report.answer.body);
  }
}

}  // namespace

void TendDecider(Turn& turn, App& app) {
  Decider& decider = app.decider;
  const spec::Code* code = CodeOfPolicies(app);
  if (code == nullptr) return EndDecider(turn, app);
  if (*code != decider.code || turn.state.drains.contains(decider.node)) EndDecider(turn, app);

  const bool due = !decider.due || turn.now >= *decider.due;
  if (due && !decider.epoch) {
    BeginDecider(turn, app, *code);
  } else if (due && decider.asked_at) {
    HandleSilence(turn, app);
  } else if (due && decider.question.serial > 0) {
    AskDecider(turn, app);
  }
  if (decider.due) turn.state.decider_alarms.Set(app.name(), *decider.due);
}

void HandleDeciderEvent(Turn& turn, App& app, const protocol::EngineEvent& event) {
  std::visit(
      Overloaded{
          [&](const protocol::ReservationWaiting& waiting) {
            WithdrawAdvice(turn, app,
                           "No room to run the autoscaling policy: " +
                               protocol::WithCure(waiting.reason, waiting.cure));
          },
          [&](const protocol::ReservationHeld& held) { app.decider.node = held.seats.at(0).node; },
          [&](const protocol::ReservationLost& lost) { GiveUpDecider(turn, app, lost.reason); },
          [&](const protocol::RunnerReported& e) { HandleDeciderReport(turn, app, e); },
          [](const auto&) {},
      },
      event);
  TendDecider(turn, app);
}

}  // namespace muster::core
