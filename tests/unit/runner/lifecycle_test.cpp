#include "runner/lifecycle.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/overloaded.h"

namespace muster::runner {
namespace {

using namespace std::chrono_literals;
using protocol::Phase;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

// Each step returns the actions that it led to, with their times in seconds: "10 check 20 check".
// The default settings check every 10 s, time a check out after 30 s and a start after 1,800 s.
class LifecycleTest : public testing::Test {
 protected:
  std::string Order() {
    lifecycle_.Obey(orders, now_);
    return Pass(0s);
  }

  std::string See(const Event& event) {
    lifecycle_.Observe(event, now_);
    return Pass(0s);
  }

  std::string Pass(Duration span) {
    std::string done;
    const Time end = now_ + span;
    for (std::optional<Time> next = now_; next && *next <= end; next = lifecycle_.Deadline()) {
      now_ = *next;
      for (const Action& action : lifecycle_.Advance(now_)) {
        done += fmt::format(" {} {}", ToSeconds(now_.time_since_epoch()), Name(action));
      }
    }
    now_ = end;
    return done.erase(0, 1);
  }

  std::string Configure(const std::string& config) {
    orders.settings.tuning.user_config = config;
    return Order();
  }

  void Serve() {
    Configure("a");
    See(event::Ready{});
  }

  [[nodiscard]] const protocol::Report& report() const { return lifecycle_.report(); }
  [[nodiscard]] std::string Applied() const { return *report().applied->tuning.user_config; }

  protocol::Orders orders{.term = 2};

 private:
  static std::string Name(const Action& action) {
    return std::visit(Overloaded{[](const action::Configure& configure) {
                                   return (configure.force ? "force:" : "configure:") +
                                          *configure.settings.tuning.user_config;
                                 },
                                 [](const action::Launch&) { return std::string("launch"); },
                                 [](const action::CheckHealth&) { return std::string("check"); },
                                 [](const action::Ask& ask) { return "ask:" + ask.question.body; },
                                 [](const action::Terminate&) { return std::string("terminate"); },
                                 [](const action::KillTree&) { return std::string("kill"); }},
                      action);
  }

  Lifecycle lifecycle_;
  Time now_;
};

TEST_F(LifecycleTest, InstallingDoesNotCountAgainstTheStart) {
  orders.launch.code.setup.packages.emplace();
  orders.settings.tuning.startup_timeout = 5s;
  Order();
  See(event::Installing{"pip is at work"});
  EXPECT_EQ(Pass(599s), "");
  EXPECT_EQ(report().unready, "pip is at work");
  See(event::Installed{});
  EXPECT_EQ(report().unready, "");
  EXPECT_EQ(Pass(1h), "604 kill");
  See(event::Ended{"was killed by SIGKILL", ""});
  EXPECT_THAT(report().failure, HasSubstr("startup_timeout_s (5 s)"));
}

TEST_F(LifecycleTest, InstallingHasALimitOfItsOwn) {
  orders.launch.code.setup.packages.emplace();
  Order();
  EXPECT_EQ(Pass(1h), "600 kill");
  See(event::Installed{});
  See(event::Ended{"was killed by SIGKILL", "Downloading torch"});
  EXPECT_THAT(report().failure,
              AllOf(HasSubstr("setup_timeout_seconds (600 s)"), EndsWith("Downloading torch")));
}

TEST_F(LifecycleTest, LaunchesOnceAndIgnoresStaleTerms) {
  EXPECT_EQ(Pass(24h), "");
  EXPECT_EQ(Order(), "86400 launch");
  EXPECT_EQ(Order(), "");
  orders = {.term = 1, .stop_within = 0s};
  EXPECT_EQ(Order(), "");
  EXPECT_EQ(report().phase, Phase::kStarting);
}

TEST_F(LifecycleTest, AnIdleRunnerThatIsStoppedNeverLaunches) {
  orders.stop_within = 5s;
  EXPECT_EQ(Order(), "");
  orders.stop_within.reset();
  EXPECT_EQ(Order(), "");
  EXPECT_EQ(report(), (protocol::Report{.phase = Phase::kExited}));
}

TEST_F(LifecycleTest, TheFirstStopHoldsAndIsNoFailure) {
  Serve();
  orders.stop_within = 20s;
  EXPECT_EQ(Order(), "0 terminate");
  orders.stop_within = 1s;
  EXPECT_EQ(Order(), "");
  EXPECT_EQ(Pass(60s), "20 kill");
  EXPECT_EQ(report().phase, Phase::kStopping);
  See(event::Ended{"was killed by SIGKILL", "bye"});
  EXPECT_EQ(report().phase, Phase::kExited);
  EXPECT_EQ(report().failure, "");
}

TEST_F(LifecycleTest, ASlowStartIsKilledAndTheFailureNamesTheSetting) {
  Order();
  See(event::Health{"connecting failed"});
  EXPECT_EQ(Pass(1h), "1800 kill");
  See(event::Ready{});
  See(event::Ended{"was killed by SIGKILL", "loading\n"});
  EXPECT_FALSE(report().was_ready);
  EXPECT_EQ(report().failure,
            "The process was not ready within startup_timeout_s (1800 s), and was killed: "
            "connecting failed. Its last output:\nloading");
}

TEST_F(LifecycleTest, AFailedStartKeepsBothEndsOfALongTraceback) {
  Order();
  See(event::Failed{"Traceback" + std::string(100'000, '.') + "ValueError: no"});
  EXPECT_EQ(Pass(1h), "1 kill");
  EXPECT_EQ(report().phase, Phase::kStarting);
  See(event::Ended{"exited with status 1", "noise"});
  EXPECT_THAT(report().failure, AllOf(HasSubstr("\nTraceback"), EndsWith("ValueError: no")));
  EXPECT_LE(report().failure.size(), 16 << 10);
}

TEST_F(LifecycleTest, AnExitThatNobodyAskedForIsAFailureEvenWithStatusZero) {
  Serve();
  See(event::Ended{"exited with status 0", ""});
  EXPECT_TRUE(report().was_ready);
  EXPECT_EQ(report().failure, "The process exited with status 0.");
}

TEST_F(LifecycleTest, AnImportIsReportedOnlyOnceItsTreeIsGone) {
  orders.job = protocol::Job::kImport;
  Order();
  See(event::Described{"{}"});
  EXPECT_EQ(Pass(5s), "1 kill");
  EXPECT_EQ(report().description, "");
  See(event::Ended{"was killed by SIGKILL", ""});
  EXPECT_EQ(report(), (protocol::Report{.phase = Phase::kExited, .description = "{}"}));
}

TEST_F(LifecycleTest, ADeciderIsAskedEachQuestionOnceAndIsNotChecked) {
  orders.job = protocol::Job::kDecide;
  Order();
  See(event::Ready{});
  orders.question = {1, "q"};
  EXPECT_EQ(Order(), "0 ask:q");
  EXPECT_EQ(Order(), "");
  See(event::Answered{{1, "a"}});
  EXPECT_EQ(report().answer, (protocol::Query{1, "a"}));
  EXPECT_EQ(Pass(100s), "");
}

TEST_F(LifecycleTest, ThreeFailedChecksInARowMakeItUnhealthyForGood) {
  Serve();
  for (const char* error : {"one", "two", "", "one", "two", "three"}) {
    EXPECT_EQ(report().phase, Phase::kReady);
    EXPECT_THAT(Pass(10s), EndsWith("0 check"));
    See(event::Health{error});
  }
  See(event::Health{""});
  EXPECT_EQ(Pass(1h), "");
  EXPECT_EQ(report().phase, Phase::kUnhealthy);
  EXPECT_THAT(report().failure, EndsWith("three"));
}

TEST_F(LifecycleTest, AWedgedHostIsAskedOnceAndCaughtEvenAsSettingsChange) {
  Serve();
  EXPECT_EQ(Pass(99s), "10 check");
  EXPECT_EQ(Configure("b"), "");
  EXPECT_EQ(report().phase, Phase::kReady);
  Pass(1s);
  EXPECT_EQ(report().phase, Phase::kUnhealthy);
  EXPECT_THAT(report().failure, HasSubstr("health_check_timeout_s (30 s)"));
}

TEST_F(LifecycleTest, ALateSuccessStartsTheCountAgain) {
  Serve();
  Pass(99s);
  EXPECT_EQ(See(event::Health{""}), "99 check");
  Pass(89s);
  EXPECT_EQ(report().phase, Phase::kReady);
}

TEST_F(LifecycleTest, ALateFailureIsNotCountedTwice) {
  orders.settings.tuning.health_check_timeout = 1s;
  Serve();
  for (int check = 0; check < 2; ++check) {
    Pass(check == 0 ? 15s : 10s);
    See(event::Health{"late"});
  }
  EXPECT_EQ(report().phase, Phase::kReady);
}

TEST_F(LifecycleTest, ACommandIsProbedAfreshAndTakesSettingsAtOnce) {
  orders.launch.command = {"server"};
  Serve();
  EXPECT_EQ(Pass(99s), "10 check 40 check 70 check");
  EXPECT_EQ(Configure("b"), "");
  EXPECT_EQ(Applied(), "b");
}

TEST_F(LifecycleTest, SettingsWaitTheirTurnAndTheLatestWins) {
  Configure("a");
  Configure("b");
  EXPECT_EQ(See(event::Ready{}), "0 configure:b");
  EXPECT_EQ(Applied(), "a");
  Configure("c");
  Configure("d");
  EXPECT_EQ(Pass(500s), "");
  EXPECT_EQ(See(event::Configured{}), "500 configure:d");
  EXPECT_EQ(Applied(), "b");
  EXPECT_EQ(See(event::Configured{}), "500 check");
  EXPECT_EQ(report().applied, orders.settings);
}

TEST_F(LifecycleTest, SettingsThatOnlyTheRunnerUsesDoNotReachTheHost) {
  Serve();
  orders.settings.tuning.health_check_period = 2s;
  EXPECT_EQ(Order(), "");
  EXPECT_EQ(report().applied, orders.settings);
  EXPECT_EQ(Pass(2s), "2 check");
}

TEST_F(LifecycleTest, RejectedSettingsAreNotRetriedAndGoingBackIsForced) {
  Serve();
  Configure("bad");
  EXPECT_EQ(See(event::Failed{"KeyError"}), "");
  EXPECT_EQ(Configure("bad"), "");
  EXPECT_EQ(report().rejected, orders.settings);
  EXPECT_THAT(report().failure, EndsWith("KeyError"));
  EXPECT_EQ(Applied(), "a");

  EXPECT_EQ(Configure("a"), "0 force:a");
  EXPECT_EQ(report().rejected, std::nullopt);
  EXPECT_EQ(report().failure, "");
  EXPECT_EQ(See(event::Configured{}), "");
  EXPECT_EQ(Configure("b"), "0 configure:b");
}

TEST_F(LifecycleTest, AFailureOfSettingsAlreadyReplacedIsNotReported) {
  Serve();
  Configure("bad");
  Configure("b");
  EXPECT_EQ(See(event::Failed{"KeyError"}), "0 force:b");
  EXPECT_EQ(report().rejected, std::nullopt);
}

TEST_F(LifecycleTest, AHostStuckInReconfigureCannotTakeNewSettings) {
  Serve();
  Configure("slow");
  EXPECT_EQ(Pass(1800s), "1800 check");
  See(event::Health{""});
  EXPECT_EQ(report().rejected, orders.settings);
  EXPECT_THAT(report().failure, HasSubstr("startup_timeout_s"));
  EXPECT_EQ(report().phase, Phase::kReady);
  EXPECT_EQ(Configure("a"), "");
  EXPECT_EQ(report().phase, Phase::kUnhealthy);
  EXPECT_THAT(report().failure, StartsWith("It cannot take new settings"));
}

TEST_F(LifecycleTest, AReconfigureThatReturnsLateStaysRejected) {
  Serve();
  Configure("slow");
  Pass(1800s);
  See(event::Health{""});
  See(event::Configured{});
  EXPECT_EQ(report().rejected, orders.settings);
  EXPECT_EQ(Configure("a"), "1800 force:a");
}

TEST_F(LifecycleTest, ASigkillIsPutDownToMemoryOnlyAsSurelyAsIsKnown) {
  const auto report_of = [&](bool by_sigkill, OomKill oom_kill) {
    Lifecycle lifecycle;
    lifecycle.Obey(orders, {});
    lifecycle.Observe(event::Ended{"ended", "", by_sigkill, oom_kill}, {});
    return lifecycle.report();
  };
  using enum protocol::Mishap;
  EXPECT_EQ(report_of(true, OomKill::kNone).mishap, kExited);
  EXPECT_EQ(report_of(false, OomKill::kInCgroup).mishap, kExited);
  EXPECT_EQ(report_of(false, OomKill::kOurs).mishap, kOutOfMemory);
  EXPECT_EQ(report_of(true, OomKill::kOnMachine).mishap, kOutOfMemory);
  EXPECT_THAT(report_of(true, OomKill::kOnMachine).gist, HasSubstr("most likely"));
  EXPECT_THAT(report_of(true, OomKill::kOurs).gist, StartsWith("The process ran out of memory"));
}

TEST_F(LifecycleTest, TheGistOfATracebackIsItsLastException) {
  Order();
  See(
      event::Failed{"Traceback:\n  File \"a.py\"\n    f()\nKeyError: 1\n\nDuring that:\n\n"
                    "  File \"a.py\"\n    g()\n    ^^^\nValueError: no\nmore words"});
  See(event::Ended{"exited with status 1"});
  EXPECT_EQ(report().gist, "The replica failed to start: ValueError: no");
}

}  // namespace
}  // namespace muster::runner
