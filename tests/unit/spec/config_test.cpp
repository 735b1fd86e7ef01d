#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"
#include "spec/address.h"
#include "spec/parse.h"

namespace muster::spec {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;

TEST(ConfigTest, HasRaysDefaultsExceptThatItListensOnLoopback) {
  const ServeConfig config = Valid(Config(WithApp("")));
  EXPECT_EQ(config.http.host, "127.0.0.1");
  EXPECT_EQ(config.http.port, 8000);
  EXPECT_EQ(config.http.request_timeout, std::nullopt);
  EXPECT_THAT(config.applications,
              ElementsAre(AppConfig{.name = "default",
                                    .route_prefix = "/",
                                    .import_path = "m:app",
                                    .origin = "c.yaml:2",
                                    .submitted = R"({"import_path":"m:app"})"}));
}

TEST(ConfigTest, ReadsEverySetting) {
  const ServeConfig config = Valid(Config(R"(
http_options: {host: 0.0.0.0, port: 81, request_timeout_s: 1.5, keep_alive_timeout_s: 7}
logging_config: {enable_access_log: false}
applications:
  - name: search
    route_prefix: null
    import_path: pkg.search.build
    args: {top_k: 3}
    runtime_env: {env_vars: {A: $HOME/a}, working_dir: ./code, excludes: ["*.bin"]}
    deployments:
      - {name: Index, num_replicas: 2}
)"));
  EXPECT_EQ(config.http,
            (HttpOptions{"0.0.0.0", 81, milliseconds(1500), milliseconds(7000), false}));
  const AppConfig& app = config.applications.at(0);
  EXPECT_EQ(app.name, "search");
  EXPECT_EQ(app.route_prefix, std::nullopt);
  EXPECT_EQ(app.import_path, "pkg.search.build");
  EXPECT_EQ(app.args, R"({"top_k":3})");
  EXPECT_THAT(app.env_vars, ElementsAre(Pair("A", "$HOME/a")));
  EXPECT_EQ(app.working_dir, "./code");
  EXPECT_THAT(app.excludes, ElementsAre("*.bin"));
  EXPECT_THAT(app.deployments,
              ElementsAre(DeploymentOverride{"Index", R"({"num_replicas":2})", "c.yaml:11"}));
  EXPECT_EQ(App(R"({"applications": [)" + app.submitted + "]}").submitted, app.submitted);
}

TEST(ConfigTest, ReportsEveryFaultInTheOrderOfTheFile) {
  const auto checked = Config(R"(applications:
- import_path: app
  route_prefix: /a/
  deployments:
  - name: D
    num_replica: 2
    max_ongoing_requests: 0
    name: E
)");
  EXPECT_FALSE(checked.value);
  EXPECT_THAT(
      checked.errors,
      ElementsAre("c.yaml:2: 'import_path' must be of the form 'module:attribute' or "
                  "'module.attribute', not 'app'",
                  "c.yaml:3: 'route_prefix' must be a path with no '/' at its end, not '/a/'",
                  "c.yaml:6: unknown key 'num_replica'; did you mean 'num_replicas'?",
                  "c.yaml:7: 'max_ongoing_requests' must be a whole number from 1 to 1000000000, "
                  "not '0'",
                  "c.yaml:8: duplicate key 'name', first set on line 5"));
}

TEST(ConfigTest, RefusesBadDeploymentOptions) {
  for (const auto [line, cause] : std::initializer_list<Case>{
           {"num_replicas: 0", "from 1 to 100000, not '0'"},
           {"num_replicas: 100001", "from 1 to 100000"},
           {"num_replicas: 99999999999999999999999", "from 1 to 100000"},
           {"num_replicas: 1.5", "a whole number"},
           {"num_replicas: true", "not 'true'"},
           {"num_replicas: [1]", "not a list"},
           {"max_ongoing_requests:", "not empty"},
           {"max_queued_requests: 0", "at least 1, or -1"},
           {"max_replicas_per_node: 101", "from 1 to 100"},
           {"health_check_period_s: 0", "from 0.001"},
           {"health_check_period_s: .nan", "not '.nan'"},
           {"health_check_period_s: 'nan'", "not 'nan'"},
           {"startup_timeout_s: .inf", "not '.inf'"},
           {"startup_timeout_s: 1.0e+30", "to 100000000"},
           {"graceful_shutdown_timeout_s: -1", "from 0"},
           {"graceful_shutdown_timeout_s: 10s", "not '10s'"},
           {"rolling_update_percentage: 20", "to 1, not '20'"},
           {"idempotent: maybe", "true or false"},
           {"user_config: [1]", "must be a mapping"},
           {"user_config: {a: -.inf}", "not a finite number"},
           {"ray_actor_options: 1", "must be a mapping"},
           {"ray_actor_options: {num_gpus: 1.5}", "whole number when it is above 1"},
           {"ray_actor_options: {num_cpus: 0.00001}", "at least 0.0001"},
           {"ray_actor_options: {memory: 1.0e+15}", "a number from 0 to"},
           {"ray_actor_options: {resources: {GPU: 1}}", "not a custom resource"},
           {"ray_actor_options: {num_gpu: 1}", "did you mean 'num_gpus'?"},
           {"num_gpus: 1", "belongs under 'ray_actor_options'"},
           {"zzz: 1", "the nearest valid one is"},
           {"command: [server]", "only for a command"},
           {"health_check_path: /up", "only for a command"},
       }) {
    ExpectOneError(WithDeployment(line), 5, cause);
  }
}

TEST(ConfigTest, RefusesBadApplications) {
  for (const auto [line, cause] : std::initializer_list<Case>{
           {"name: ''", "1 to 255 bytes"},
           {R"(name: "a\e[2J")", R"(not 'a\x1b[2J')"},
           {"name: \"a\\u202eb\"", "not 'a\\u202eb'"},
           {R"(name: "a\x9b")", R"(not 'a\x9b')"},
           {"route_prefix: a", "starts with '/'"},
           {"route_prefix: /a/{id}", "a plain path"},
           {"route_prefix: /-/healthz", "the gateway answers itself"},
           {"args: [1]", "must be a mapping"},
           {"port: 80", "'http_options'"},
           {"runtime_env: {env_vars: {A: }}", "'A' must be text, not empty"},
           {R"(runtime_env: {env_vars: {A: "\0"}})", "NUL"},
           {"runtime_env: {env_vars: {A=B: c}}", "contains '='"},
           {"runtime_env: {working_dir: 'file://code'}", "file:///srv/app"},
           {"runtime_env: {working_dir: 'file:///a%00'}", "file:///srv/app"},
           {"runtime_env: {working_dir: 'https:///a.zip'}", "https://example.com/app.zip"},
           {R"(runtime_env: {working_dir: "https://me:secret@host/\t"})", "not 'https://***@host/"},
           {"deployments: [{num_replicas: 1}]", "a deployment needs 'name'"},
           {"deployments: [{name: D}, {name: D}]", "named 'D' is already listed"},
           {"deployments: {name: D}", "must be a list"},
       }) {
    ExpectOneError(WithApp(line), 3, cause);
  }
}

TEST(ConfigTest, RefusesWhatMusterLacksByName) {
  const std::string lacks = ", which Muster does not support";
  for (const auto [line, feature] : std::initializer_list<Case>{
           {"gang_scheduling_config: {gang_size: 2, runtime_failure_policy: RESTART_REPLICA}",
            "RESTART_REPLICA"},
           {"ray_actor_options: {runtime_env: {working_dir: .}}", "own working_dir"},
           {"request_router_config: {request_router_class: m:R}", "a custom request router"},
       }) {
    ExpectOneError(WithDeployment(line), 5, std::string(feature) + lacks);
  }
  for (const auto [line, feature] : std::initializer_list<Case>{
           {"runtime_env: {conda: base}", "('py_executable' can name its python)"},
           {"runtime_env: {working_dir: 's3://bucket/code'}", "'s3' (only https and file work)"},
           {"runtime_env: {working_dir: 'http://host/code.zip'}",
            "'http' (only https and file work)"},
       }) {
    ExpectOneError(WithApp(line), 3, std::string(feature) + lacks);
  }
  for (const auto [line, feature] : std::initializer_list<Case>{
           {"proxy_location: Disabled", "without a gateway"},
       }) {
    ExpectOneError("applications: []\n" + std::string(line), 2, std::string(feature) + lacks);
  }
}

TEST(ConfigTest, AcceptsTheIdleValuesOfWhatMusterLacksSilently) {
  const auto checked = Config(R"(
target_capacity: 100.0
http_options: {root_path: '', ssl_keyfile: null, request_timeout_s: null}
grpc_options: {port: 9000, grpc_servicer_functions: []}
logging_config:
  {encoding: TEXT, log_level: INFO, logs_dir: null, additional_log_standard_attrs: []}
applications:
- import_path: m:app
  external_scaler_enabled: False
  runtime_env: {pip: [], working_dir: null}
  deployments:
  - name: D
    num_replicas: null
    autoscaling_config: null
    placement_group_strategy: PACK
    graceful_shutdown_wait_loop_s: 2.0
    ray_actor_options: {accelerator_type: null, resources: {}, runtime_env: {}}
    request_router_config:
      request_router_class: ray.serve._private.request_router:PowerOfTwoChoicesRequestRouter
      request_router_kwargs: {}
      request_routing_stats_period_s: 10.0
)");
  EXPECT_THAT(checked.errors, IsEmpty());
  EXPECT_THAT(checked.warnings, IsEmpty());
}

TEST(ConfigTest, WarnsOnceAboutFormerNamesAndKeysWithNoMeaning) {
  const auto checked = Config(R"(proxy_location: EveryNode
applications:
- import_path: m:app
  deployments:
  - {name: A, max_concurrent_queries: 7}
  - {name: B, max_concurrent_queries: 8}
)");
  EXPECT_THAT(checked.warnings,
              ElementsAre(StartsWith("c.yaml:1: 'proxy_location' has no effect"),
                          "c.yaml:5: 'max_concurrent_queries' is the former name of "
                          "'max_ongoing_requests'"));
  EXPECT_EQ(Valid(checked).applications.at(0).deployments.at(1).options,
            R"({"max_ongoing_requests":8})");
}

TEST(ConfigTest, ApplicationsNeedTheirOwnNamesAndPrefixes) {
  EXPECT_THAT(Errors(R"(applications:
- {name: a, import_path: m:a}
- {name: b, import_path: m:b}
- {name: a, import_path: m:c, route_prefix: null}
- {name: d, import_path: m:d, route_prefix: null}
- {name: e, import_path: m:e, route_prefix: /}
)"),
              ElementsAre("c.yaml:3: an application needs its own 'route_prefix', since '/' is "
                          "taken by application 'a'",
                          "c.yaml:4: an application named 'a' is already listed",
                          "c.yaml:6: 'route_prefix' '/' is taken by application 'a'"));
}

TEST(ConfigTest, OnlyAnExplicitEmptyListMeansNoApplications) {
  EXPECT_THAT(Valid(Config("applications: []")).applications, IsEmpty());
  ExpectOneError("applications:", 1, "must be a list, not empty");
  ExpectOneError("{}", 1, "needs 'applications'");
  ExpectOneError("# Nothing.\n", 1, "the config must be a mapping, not empty");
}

TEST(ConfigTest, AnApplicationWithoutImportPathIsOneCommand) {
  for (const auto [app, cause] : std::initializer_list<Case>{
           {"name: a", "needs an 'import_path', or one deployment with a 'command'"},
           {"deployments: [{name: a}]", "needs an 'import_path'"},
           {"deployments: [{name: a, command: [x]}, {name: b, command: [y]}]", "one entry"},
           {"deployments: [{name: a, command: x --fast}]", "a list of a program"},
           {"deployments: [{name: a, command: []}]", "not an empty list"},
           {"deployments: [{name: a, command: ['']}]", "start with a program"},
           {"deployments: [{name: a, command: [x], user_config: {}}]", "cannot reach a command"},
           {"deployments: [{name: a, command: [x], health_check_path: up}]", "starts with '/'"},
           {"deployments: [{name: a, command: [x], health_check_path: /a b}]", "percent-encoded"},
           {"{args: {a: 1}, deployments: [{name: a, command: [x]}]}", "for a Python builder"},
       }) {
    ExpectOneError("applications:\n- " + std::string(app), 2, cause);
  }
}

TEST(ConfigTest, WorkingDirMayBeAFileUri) {
  EXPECT_EQ(App(WithApp("runtime_env: {working_dir: 'file:///my%20code'}")).working_dir,
            "/my code");
  EXPECT_EQ(App(WithApp("runtime_env: {working_dir: 'file://localhost/a b'}")).working_dir, "/a b");
}

TEST(ConfigTest, WorkingDirMayBeAnArchive) {
  for (const std::string address :
       {"https://host/latest?id=1", "file:///a%20b.tar.gz", "./CODE.ZIP"}) {
    const AppConfig app = App(WithApp("runtime_env: {working_dir: '" + address + "'}"));
    EXPECT_EQ(app.archive, address);
    EXPECT_EQ(app.working_dir, "");
  }
}

TEST(AddressTest, IsShownWithoutItsSecrets) {
  for (const auto [address, shown] : std::initializer_list<Case>{
           {"https://token@host/a.zip", "https://***@host/a.zip"},
           {"https://me:p@ss/w#rd@host/a.zip?key=secret", "https://***@host/a.zip?***"},
           {"https://me:pass?word@host/a.zip", "https://***"},
           {"https://host/a@1.zip?mail=me@host", "https://host/a@1.zip?***"},
           {"file:///a?b.zip", "file:///a?b.zip"},
       }) {
    EXPECT_EQ(WithoutSecrets(address), shown);
  }
}

TEST(DeploymentOptionsTest, GoThroughTheSameTable) {
  EXPECT_EQ(Valid(ParseDeploymentOptions(
                R"({"name": "D", "num_replicas": "2", "user_config": [1], "version": null})")),
            R"({"name":"D","num_replicas":2,"user_config":[1]})");
  EXPECT_THAT(ParseDeploymentOptions(R"({"num_replica": 2, "route_prefix": "/"})").errors,
              ElementsAre("'route_prefix' belongs to the application",
                          "unknown key 'num_replica'; did you mean 'num_replicas'?"));
  EXPECT_THAT(ParseDeploymentOptions(R"({"command": ["x"]})").errors,
              ElementsAre(HasSubstr("only for a command")));
}

TEST(ImperativeAppTest, HasOnlyANameAndAPrefix) {
  EXPECT_EQ(Valid(ParseImperativeApp(R"({"name": "a", "route_prefix": null})")),
            (AppConfig{.name = "a", .route_prefix = std::nullopt}));
  EXPECT_THAT(ParseImperativeApp(R"({"route_prefix": "a", "args": {}})").errors,
              ElementsAre(HasSubstr("starts with '/'"), HasSubstr("unknown key 'args'")));
}

TEST(NodesTest, ReadsResourcesAndLabels) {
  EXPECT_THAT(
      Valid(ParseNodes("- {name: a, resources: {CPU: 0.5, GPU: '2', TPU: 0}, labels: {rack: 01}}",
                       "n.yaml")),
      ElementsAre(Node{"a", {{"CPU", 5'000}, {"GPU", 20'000}}, {{"rack", "01"}}}));
}

TEST(NodesTest, RefusesBadNodes) {
  EXPECT_THAT(ParseNodes("- {name: a, resources: {GPU: 0.5}}\n"
                         "- {name: a, resources: {}}\n"
                         "- {name: b}\n"
                         "- {name: c, resources: {cpu: 1}}\n",
                         "n.yaml")
                  .errors,
              ElementsAre("n.yaml:1: 'GPU' must be a whole number, not '0.5'",
                          "n.yaml:2: a node named 'a' is already listed",
                          "n.yaml:3: a node needs 'resources'",
                          "n.yaml:4: 'cpu' would be a custom resource; write 'CPU' or 'GPU'"));
  EXPECT_THAT(ParseNodes("[]", "").errors, ElementsAre(HasSubstr("at least one node")));
  EXPECT_THAT(ParseNode("{name: a, resources: {CPU: -1}}", "").errors,
              ElementsAre(StartsWith("'CPU' must be a number from 0")));
}

}  // namespace
}  // namespace muster::spec
