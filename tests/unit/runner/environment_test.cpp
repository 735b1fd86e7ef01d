#include "runner/environment.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace muster::runner {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class EnvironmentTest : public testing::Test {
 protected:
  Environment Build() { return BuildEnvironment(inherited, bootstrap, orders); }

  std::string Expanded(const std::string& value) {
    orders.launch.env_vars["VALUE"] = value;
    return Build().at("VALUE");
  }

  Environment inherited{{"PATH", "/bin"}, {"MUSTER_TOKEN", "secret"}, {"RAW", "$PATH"}};
  protocol::RunnerBootstrap bootstrap{.state_dir = "/state",
                                      .cluster = "c1",
                                      .node = "a",
                                      .host = "127.0.0.1",
                                      .port = 20001,
                                      .drivers = "@drivers",
                                      .handles = "10.0.0.1:8001",
                                      .key_file = "/state/tasks.key",
                                      .cache_dir = "/state/cache"};
  protocol::Orders orders{.identity = {.replica = "abcd1234", .rank = 3, .epoch = 9},
                          .launch = {.command = {"server"}},
                          .settings = {.standing = {1, 2, 4}}};
};

TEST_F(EnvironmentTest, AddsMustersVariablesAndDropsTheToken) {
  orders.launch.env_vars = {{"PORT", "80"}, {"MUSTER_RANK", "0"}};
  EXPECT_EQ(Build(), (Environment{{"PATH", "/bin"},
                                  {"RAW", "$PATH"},
                                  {"HOST", "127.0.0.1"},
                                  {"PORT", "20001"},
                                  {"CUDA_VISIBLE_DEVICES", ""},
                                  {"MUSTER_CLUSTER", "c1"},
                                  {"MUSTER_NODE", "a"},
                                  {"MUSTER_TASKS_SOCKET", "@drivers"},
                                  {"MUSTER_HANDLES_SOCKET", "10.0.0.1:8001"},
                                  {"MUSTER_CACHE_DIR", "/state/cache"},
                                  {"MUSTER_TASKS_KEY_FILE", "/state/tasks.key"},
                                  {"MUSTER_REPLICA_ID", "abcd1234"},
                                  {"MUSTER_RANK", "3"},
                                  {"MUSTER_NODE_RANK", "1"},
                                  {"MUSTER_LOCAL_RANK", "2"},
                                  {"MUSTER_WORLD_SIZE", "4"},
                                  {"MUSTER_EPOCH", "9"}}));
}

TEST_F(EnvironmentTest, AGangHasTorchsVariablesAndNoOtherReplicaInheritsThem) {
  const Environment outside = Build();
  const Environment of_gang{{"MUSTER_GANG_ID", "0123abcd"},
                            {"MUSTER_GANG_PEERS", "[::1]:20000,127.0.0.1:20001"},
                            {"RANK", "1"},
                            {"LOCAL_RANK", "0"},
                            {"WORLD_SIZE", "2"},
                            {"MASTER_ADDR", "::1"},
                            {"MASTER_PORT", "20002"}};
  for (const auto& [name, value] : of_gang) inherited[name] = "7";
  EXPECT_EQ(Build(), outside);

  orders.identity.gang = {.id = "0123abcd",
                          .rank = 1,
                          .peers = {{"first", "::1", 20000}, {"abcd1234", "127.0.0.1", 20001}},
                          .rendezvous_port = 20002};
  EXPECT_THAT(Build(), testing::IsSupersetOf(of_gang));
  EXPECT_EQ(ExpandArgument("$(RANK)/$(WORLD_SIZE)", Build()), "1/2");
}

TEST_F(EnvironmentTest, ExpandsReferencesAsRayDoes) {
  EXPECT_EQ(Expanded("$PATH:${PATH}x:$PORT"), "/bin:/binx:20001");
  EXPECT_EQ(Expanded("a${UNSET}b${MUSTER_TOKEN}"), "ab");
  EXPECT_EQ(Expanded("$UNSET ${unset} ${} $ $$ $(PATH) ${PATH"),
            "$UNSET ${unset} ${} $ $$ $(PATH) ${PATH");
  EXPECT_EQ(Expanded("$RAW"), "$PATH");
}

TEST_F(EnvironmentTest, VariablesSeeEachOtherAndWhatLiesBeneathThem) {
  orders.launch.code.env_vars = {{"PATH", "/app:$PATH"}, {"A", "$Z/a"}, {"Z", "app"}};
  orders.launch.env_vars = {{"PATH", "/own:$PATH"}, {"Z", "own"}, {"X", "$Y"}, {"Y", "${X}y"}};
  const Environment environment = Build();
  EXPECT_EQ(environment.at("PATH"), "/own:/app:/bin");
  EXPECT_EQ(environment.at("A"), "own/a");
  EXPECT_EQ(environment.at("X"), "y");
}

TEST_F(EnvironmentTest, RefusesExpansionsWithNoBound) {
  const auto chain = [&](int length, int copies) {
    orders.launch.env_vars = {{"V" + std::to_string(length), "x"}};
    for (int i = 0; i < length * copies; ++i) {
      orders.launch.env_vars["V" + std::to_string(i % length)] +=
          "$V" + std::to_string(i % length + 1);
    }
    Build();
  };
  EXPECT_THAT([&] { chain(60, 2); }, ThrowsMessage<Error>(HasSubstr("over 128 KiB")));
  EXPECT_THAT([&] { chain(500, 1); }, ThrowsMessage<Error>(HasSubstr("100 deep")));
}

TEST_F(EnvironmentTest, AUsersGpusCountOnlyIfNoneWereAskedFor) {
  inherited["CUDA_VISIBLE_DEVICES"] = "5,6";
  EXPECT_EQ(Build().at("CUDA_VISIBLE_DEVICES"), "");
  orders.launch.code.env_vars["CUDA_VISIBLE_DEVICES"] = "7";
  EXPECT_EQ(Build().at("CUDA_VISIBLE_DEVICES"), "7");
  orders.launch.resources["GPU"] = 5'000;
  bootstrap.visible_gpus = "6";
  EXPECT_EQ(Build().at("CUDA_VISIBLE_DEVICES"), "6");
}

TEST_F(EnvironmentTest, PythonGetsAThreadForEachWholeCpuUnlessTold) {
  orders.launch.command.clear();
  EXPECT_EQ(Build().at("PYTHONUNBUFFERED"), "1");
  EXPECT_EQ(Build().at("OMP_NUM_THREADS"), "1");
  orders.launch.resources["CPU"] = 25'000;
  EXPECT_EQ(Build().at("OMP_NUM_THREADS"), "2");
  inherited["OMP_NUM_THREADS"] = "8";
  EXPECT_EQ(Build().at("OMP_NUM_THREADS"), "8");
}

TEST(ExpandArgumentTest, ExpandsOnceAndLeavesAllElse) {
  const Environment environment{{"A", "$(B)"}, {"B", "b c"}};
  for (const auto& [argument, expanded] :
       Environment{{"--x=$(B):$(A)", "--x=b c:$(B)"},
                   {"$$(B)", "$(B)"},
                   {"$(UNSET) $() $(B", "$(UNSET) $() $(B"},
                   {"$(echo $(B))", "$(echo b c)"},
                   {"$B ${B} $$ * `id`; $", "$B ${B} $$ * `id`; $"},
                   {"", ""}}) {
    EXPECT_EQ(ExpandArgument(argument, environment), expanded);
  }
}

}  // namespace
}  // namespace muster::runner
