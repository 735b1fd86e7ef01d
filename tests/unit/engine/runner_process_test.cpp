// The muster-runner program, driven through the local engine.
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "engine/local/log_pruning.h"
#include "local_platform.h"

namespace muster::engine {
namespace {

using namespace std::chrono_literals;
using protocol::Phase;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

class RunnerTest : public LocalTest {
 protected:
  std::string FailureOf(const protocol::Orders& orders) {
    const Epoch epoch = orders.identity.epoch;
    rig.Launch(orders);
    std::string failure = rig.Await(epoch, Phase::kExited).failure;
    rig.ReleaseAndWait(epoch);
    return failure;
  }

  // Stands in for the Python host: prints each message that it hears, and says what it is told to.
  protocol::Orders Host(Epoch epoch, const std::string& script) {
    const fs::path program = folder.path() / ("python" + std::to_string(epoch));
    std::ofstream(program) << R"(#!/bin/sh
hear() { read -r line <&3; printf '%s\n' "$line"; }
say() { printf '{"v": 1, "type": "%s"%s}\n' "$1" "$2" >&3; }
)" << script;
    fs::permissions(program, fs::perms::owner_all);
    protocol::Orders orders = Shell(epoch, "");
    orders.launch.command.clear();
    orders.launch.code.python = program;
    return orders;
  }

  Rig rig{*this, loop};
};

TEST_F(RunnerTest, TheProcessStartsCleanInItsFolder) {
  protocol::Orders orders = Shell(1, R"(
    pwd; ls /proc/$$/fd; readlink /proc/$$/fd/0
    read -r pid name state parent group rest </proc/$$/stat; test $pid = $group && echo leader
    exec grep -E 'SigBlk|SigIgn' /proc/self/status)");
  orders.launch.code.working_dir = "digest";
  fs::create_directories(layout.Code() / "digest");
  EXPECT_THAT(FailureOf(orders), EndsWith((layout.Code() / "digest").string() +
                                          "\n0\n1\n2\n/dev/null\nleader\n"
                                          "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000"));
}

TEST_F(RunnerTest, SaysWhyAProcessCouldNotStart) {
  protocol::Orders orders = Shell(1, "");
  orders.launch.env_vars["PATH"] = "/nowhere";
  EXPECT_THAT(FailureOf(orders), HasSubstr("no program 'sh' on the PATH (/nowhere)"));
  orders = Shell(2, "");
  orders.launch.command = {"/etc/passwd"};
  EXPECT_THAT(FailureOf(orders), HasSubstr("cannot run /etc/passwd: Permission denied"));
  orders = Shell(3, "");
  orders.launch.code.app_dir = "/nowhere";
  EXPECT_THAT(FailureOf(orders), HasSubstr("cannot enter the folder /nowhere"));
}

TEST_F(RunnerTest, AnExitTakesTheWholeTreeAndIsReportedWithTheLastOutput) {
  rig.Launch(Shell(1,
                   "setsid sh -c 'sleep 99 & setsid sleep 99' & (setsid sleep 99 &); "
                   "seq 5000; printf 'bad \\377 byte' >&2; exit 3"));
  EXPECT_THAT(rig.Await(1, Phase::kExited).failure,
              AllOf(HasSubstr("exited with status 3 before it was ready"),
                    EndsWith("4999\n5000\nbad \uFFFD byte")));
  EXPECT_EQ(FindProcesses({.parent = Runner(1).id().pid}).size(), 0);
  EXPECT_EQ(ProcessCount(), 1);
}

TEST_F(RunnerTest, StoppingSignalsFirstAndKillsAtTheDeadline) {
  protocol::Orders orders =
      Shell(1, "trap 'echo asked' TERM; echo up; while :; do sleep 99 & wait; done");
  rig.Launch(orders);
  rig.Await(1, Phase::kStarting);
  rig.Until([&] { return ReadFile(LogFile(1)) == "up\n"; });
  orders.stop_within = 1500ms;
  rig->Send(1, 0, orders);
  EXPECT_EQ(rig.Await(1, Phase::kExited).failure, "");
  EXPECT_EQ(ReadFile(LogFile(1)), "up\nasked\n");
  EXPECT_EQ(ProcessCount(), 1);
}

TEST_F(RunnerTest, AServerThatNeverListensTimesOut) {
  protocol::Orders orders = Shell(1, "exec sleep 99");
  orders.settings.tuning.startup_timeout = 100ms;
  EXPECT_THAT(FailureOf(orders), HasSubstr("startup_timeout_s (0.1 s)"));
}

TEST_F(RunnerTest, HealthFollowsTheStatusOfTheHealthPath) {
  protocol::Orders orders = Shell(1, "exec python3 -m http.server --bind $(HOST) $(PORT)");
  orders.launch.code.app_dir = folder.path();
  orders.launch.health_check_path = "/well";
  orders.settings.tuning.health_check_period = 10ms;
  rig.Launch(orders);
  rig.Await(1, Phase::kStarting);
  rig.Until([&] { return ReadFile(LogFile(1)).find("404") != std::string::npos; });
  rig.Await(1, Phase::kStarting);

  fs::create_directory(folder.path() / "well");
  EXPECT_EQ(rig.Await(1, Phase::kReady).applied, orders.settings);
  fs::remove(folder.path() / "well");
  EXPECT_THAT(rig.Await(1, Phase::kUnhealthy).failure, HasSubstr("gave status 404"));
}

TEST_F(RunnerTest, AnImportsLastWordsOutliveIt) {
  protocol::Orders orders = Host(1, R"(echo "$@"; hear; say described ', "description": "{}"')");
  orders.job = protocol::Job::kImport;
  orders.launch.code.pickle = "digest";
  rig.Launch(orders);
  EXPECT_EQ(rig.Await(1, Phase::kExited).description, "{}");
  EXPECT_EQ(ReadFile(LogFile(1)),
            "-m muster._host\n"
            R"({"code":{"args":"{}","grpc_servicers":[],"import_path":"","pickle_file":")" +
                (layout.Code() / "digest").string() + "\"},\"type\":\"import\",\"v\":1}\n");

  EXPECT_THAT(FailureOf(Host(2, R"(say failed ', "error": "ValueError"'; exec sleep 99)")),
              EndsWith("ValueError"));
  EXPECT_THAT(FailureOf(Host(3, "echo junk >&3; exec sleep 99")), HasSubstr("descriptor 3"));
}

TEST_F(RunnerTest, AHostIsConfiguredAndCaughtWhenItStopsAnswering) {
  protocol::Orders orders = Host(1, "hear; say ready; hear; say configured; exec sleep 99");
  orders.settings.tuning.health_check_period = 1h;
  rig.Launch(orders);
  rig.Await(1, Phase::kReady);
  orders.settings = {
      .tuning = {.user_config = "[1]", .health_check_period = 10ms, .health_check_timeout = 10ms},
      .standing = {1, 2, 3}};
  rig->Send(1, 0, orders);
  EXPECT_EQ(rig.Await(1, Phase::kUnhealthy).applied, orders.settings);
  EXPECT_THAT(ReadFile(LogFile(1)),
              AllOf(HasSubstr(R"("deployment":"shell","gang":null,"rank":0,"replica":"r1")"),
                    HasSubstr(R"({"force":false,"settings":{"local_rank":2,"logging_config":null,)"
                              R"("max_ongoing_requests":5,"node_rank":1,)"
                              R"("user_config":"[1]","world_size":3})")));
}

TEST_F(RunnerTest, TheLogRotatesAndIsLabelled) {
  FailureOf(Shell(1, "head -c 25000000 /dev/zero; echo end"));
  EXPECT_THAT(fs::file_size(LogFile(1, ".1.log")),
              AllOf(testing::Gt(9 << 20), testing::Le(10 << 20)));
  EXPECT_THAT(ReadFile(LogFile(1)).substr(4'000'000), HasSubstr("end\nmuster: The process exited"));
  const auto label = protocol::Decode<protocol::LogLabel>(ReadFile(LogFile(1, ".json")));
  EXPECT_EQ(label.identity, Shell(1, "").identity);
  EXPECT_EQ(label.deployment, "shell");
}

TEST_F(RunnerTest, ALogThatCannotBeWrittenCostsOnlyTheLog) {
  for (const rlim_t room : {0, 1000}) {
    const Epoch epoch = static_cast<Epoch>(room);
    rig.Hold({epoch, OneCpuEach(1), "g"});
    const rlimit limit{room, room};
    ASSERT_EQ(::prlimit(Runner(epoch).id().pid, RLIMIT_FSIZE, &limit, nullptr), 0);
    rig->Send(epoch, 0, Shell(epoch, "seq 100000 && " + kListen));
    rig.Await(epoch, Phase::kReady);
    EXPECT_EQ(fs::exists(LogFile(epoch)) ? fs::file_size(LogFile(epoch)) : 0, room);
  }
}

TEST_F(RunnerTest, PruningSparesLiveRunnersAndThoseThatEndedLast) {
  rig.Launch(Shell(1, kListen));
  rig.Await(1, Phase::kReady);
  FailureOf(Shell(2, "echo early"));
  PruneLogs(layout.ReplicaLogs(), 1);
  fs::last_write_time(LogFile(2, ".json"), fs::file_time_type::clock::now() - 1h);
  fs::last_write_time(LogFile(1, ".json"), fs::file_time_type::clock::now() - 2h);
  PruneLogs(layout.ReplicaLogs(), 1);
  EXPECT_TRUE(fs::exists(LogFile(1)) && fs::exists(LogFile(2)));

  rig.ReleaseAndWait(1);
  PruneLogs(layout.ReplicaLogs(), 1);
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(layout.ReplicaLogs()), {}),
              testing::UnorderedElementsAre(LogFile(1), LogFile(1, ".json")));
}

TEST_F(RunnerTest, TheEngineKeepsTheLogsOfAHundredEndedRunners) {
  fs::create_directories(layout.ReplicaLogs());
  for (Epoch epoch = 2; epoch < 150; ++epoch) std::ofstream(LogFile(epoch, ".json")) << "{}";
  rig.ReleaseAndWait(1);
  rig.Until([&] { return std::distance(fs::directory_iterator(layout.ReplicaLogs()), {}) == 100; });
}

}  // namespace
}  // namespace muster::engine
