#include "spec/environment.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"

namespace muster::spec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

PythonSetup SetupOf(const std::string& keys) {
  return App(WithApp("runtime_env: {" + keys + "}")).setup;
}

TEST(EnvironmentTest, PackagesAreAListAFileOrAMapping) {
  EXPECT_EQ(SetupOf("pip: [a, b==1]").packages, (Packages{.requirements = {"a", "b==1"}}));
  EXPECT_EQ(SetupOf("pip: requirements.txt").packages,
            Packages{.requirements = {"-r requirements.txt"}});
  EXPECT_EQ(SetupOf("uv: {packages: [a], uv_check: yes, uv_pip_install_options: [-q]}").packages,
            (Packages{{"a"}, Installer::kUv, {"-q"}, true}));
  EXPECT_EQ(SetupOf("pip: []"), PythonSetup{});
}

TEST(EnvironmentTest, AnExecutableIsSplitWithQuotes) {
  EXPECT_THAT(SetupOf(R"(py_executable: " '/a b/python'  -X dev")").executable,
              ElementsAre("/a b/python", "-X", "dev"));
}

TEST(EnvironmentTest, OnlyPackagesTakeTime) {
  EXPECT_EQ(TimeForSetup(SetupOf("config: {setup_timeout_seconds: 5}")), Duration::zero());
  EXPECT_EQ(TimeForSetup(SetupOf("pip: [a]")), std::chrono::seconds(600));
  EXPECT_GT(TimeForSetup(SetupOf("pip: [a], config: {setup_timeout_seconds: -1}")),
            std::chrono::days(365));
}

TEST(EnvironmentTest, FaultsNameTheirCause) {
  for (const auto [line, cause] : std::initializer_list<Case>{
           {"runtime_env: {pip: torch}", "a list of requirements, or the path"},
           {"runtime_env: {pip: [{torch: 2}]}", "must be text"},
           {"runtime_env: {pip: {pip_check: true}}", "needs 'packages'"},
           {"runtime_env: {pip: [a], uv: [b]}", "choose one"},
           {"runtime_env: {config: {setup_timeout_seconds: 0}}", "-1 for no limit"},
           {"runtime_env: {py_modules: ['s3://bucket/a.zip']}", "only https and file work"},
           {"runtime_env: {py_modules: ['']}", "a path or an address"},
           {"pip: [a]", "belongs under 'runtime_env'"},
           {"ray_alias: perhaps", "true or false"},
       }) {
    ExpectOneError(WithApp(line), 3, cause);
  }
}

TEST(EnvironmentTest, ADeploymentReplacesKeyByKey) {
  Submission submission = Submit(WithApp(R"(runtime_env: {py_modules: [shared]}
  deployments:
  - {name: D, ray_actor_options: {runtime_env: {pip: [own], py_modules: [mine, shared]}}})"));
  EXPECT_THAT(ModulesOf(submission.config), ElementsAre("shared", "mine"));
  submission.code.py_modules = {"digest of shared", "digest of mine"};
  submission.code.setup = SetupOf("uv: [app], py_executable: other");

  const auto resolve = [&](const std::string& options) {
    return Resolve(submission, R"({"deployments": [{"name": "D"}, {"name": "E", "options": )" +
                                   options + "}]}");
  };
  const Release release = Valid(resolve("{}"));
  const Code& own = release.deployments.at(0).launch.code;
  EXPECT_EQ(own.setup, SetupOf("pip: [own], py_executable: other"));
  EXPECT_THAT(own.py_modules, ElementsAre("digest of mine", "digest of shared"));
  const Code& inherited = release.deployments.at(1).launch.code;
  EXPECT_EQ(inherited.setup, submission.code.setup);
  EXPECT_THAT(inherited.py_modules, ElementsAre("digest of shared"));
  EXPECT_THAT(resolve(R"({"ray_actor_options": {"runtime_env": {"py_modules": ["x"]}}})").errors,
              ElementsAre(HasSubstr("only a config file can add")));
}

TEST(EnvironmentTest, AnApplicationsAliasWinsOverTheFiles) {
  const auto apps = Valid(Config(R"(
applications:
- {name: a, import_path: "m:a"}
- {name: b, import_path: "m:b", route_prefix: /b, ray_alias: false}
ray_alias: yes)"))
                        .applications;
  EXPECT_TRUE(apps.at(0).ray_alias);
  EXPECT_FALSE(apps.at(1).ray_alias);
}

TEST(EnvironmentTest, RespellingLeavesTheRestAsItWas) {
  AppConfig app = App(WithApp(R"(args: {working_dir: 123456789012345678901234567890}
  runtime_env: {working_dir: a, py_modules: [b]})"));
  RespellSources(app, [](const std::string& source) { return "/" + source; });
  AliasRay(app);
  EXPECT_EQ(app.submitted,
            R"({"args":{"working_dir":123456789012345678901234567890},"import_path":"m:app",)"
            R"("ray_alias":true,"runtime_env":{"py_modules":["/b"],"working_dir":"/a"}})");
}

}  // namespace
}  // namespace muster::spec
