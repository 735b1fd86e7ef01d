#include <gmock/gmock.h>

#include "base/error.h"
#include "cli/json_text.h"
#include "cli/target.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Target, AnImportPathBecomesAConfig) {
  const TargetArguments arguments{.target = "pkg.model:build",
                                  .builder_args = {"size=3", "query=a=\"b\": [c"},
                                  .name = "chat",
                                  .route_prefix = "/chat"};
  const auto app = LoadConfig(ReadTarget(arguments), Warnings::kDrop).value.applications.at(0);
  EXPECT_EQ(app.name, "chat");
  EXPECT_EQ(app.route_prefix, "/chat");
  EXPECT_EQ(app.import_path, "pkg.model:build");
  EXPECT_EQ(app.args, R"({"query":"a=\"b\": [c","size":"3"})");
}

TEST(Target, AMissingFileIsNotTakenForAModule) {
  for (const char* target :
       {"missing.yaml", "missing.yml", "missing.json", "no/such.thing", "missing"}) {
    EXPECT_THAT([&] { ReadTarget({.target = target}); },
                ThrowsMessage<Error>(HasSubstr("cannot read " + std::string(target))));
  }
}

TEST(Target, ArgumentsAreNeverDropped) {
  EXPECT_THAT([] { ReadTarget({.target = "config.yaml", .name = "a"}); },
              ThrowsMessage<Error>(HasSubstr("--name")));
  EXPECT_THAT([] { ReadTarget({.target = "m:app", .builder_args = {"size"}}); },
              ThrowsMessage<Error>(HasSubstr("KEY=VALUE")));
}

TEST(Target, AnEndlessFileIsRefused) {
  EXPECT_THAT([] { LoadConfig(ReadTarget({.target = "/dev/zero"}), Warnings::kDrop); },
              ThrowsMessage<Error>(HasSubstr("MiB")));
}

TEST(NodeJson, TakesPairsAndJson) {
  EXPECT_EQ(NodeJson("a", {"CPU=4,GPU=0.5", R"({"TPU": 1})"}, {"zone=b"}),
            R"({"labels":{"zone":"b"},"name":"a","resources":{"CPU":"4","GPU":"0.5","TPU":1}})");
  EXPECT_THAT([] { NodeJson("a", {"{CPU"}, {}); }, ThrowsMessage<Error>(HasSubstr("--resources")));
}

TEST(Url, AddressesHaveAHostAndAPort) {
  EXPECT_EQ(service::ParseAddress("localhost:81"), (net::Address{"localhost", 81}));
  EXPECT_EQ(service::ParseAddress("http://[::1]:81/"), (net::Address{"::1", 81}));
  for (const char* bad :
       {"localhost", "https://a:1", "a:99999", "a:1/path", "u@a:1", ":1", "a b:1"}) {
    EXPECT_EQ(service::ParseAddress(bad), std::nullopt) << bad;
  }
}

TEST(Url, AnyNameSurvivesAPathAndAQuery) {
  const std::string name = "a/b?c&d=e+f %41#é";
  const std::string encoded = service::EncodeForUrl(name);
  const auto target = service::ParseRequestTarget("/x/" + encoded + "?app=" + encoded);
  ASSERT_TRUE(target);
  EXPECT_THAT(target->path, testing::ElementsAre("x", name));
  EXPECT_EQ(target->query.at("app"), name);
}

}  // namespace
}  // namespace muster::cli
