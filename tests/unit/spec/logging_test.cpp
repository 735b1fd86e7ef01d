#include "spec/logging.h"

#include <gmock/gmock.h>

#include "helpers.h"

namespace muster::spec {
namespace {

std::optional<JsonText> LoggingOfD(const std::string& config, const std::string& code = "{}") {
  const std::string description = R"({"deployments": [{"name": "D", "options": )" + code + "}]}";
  return Valid(Resolve(Submit(config), description)).deployments.at(0).tuning.logging_config;
}

TEST(LoggingTest, TheInnermostHoldsWhole) {
  const std::string top = "logging_config: {encoding: JSON}\n";
  const std::string app = "logging_config: {log_level: ERROR}";
  const std::string code = R"({"logging_config": {"log_level": 10}})";
  EXPECT_EQ(LoggingOfD(WithApp("")), std::nullopt);
  EXPECT_EQ(LoggingOfD(WithApp("") + top), R"({"encoding":"JSON"})");
  EXPECT_EQ(LoggingOfD(top + WithApp(app)), R"({"log_level":"ERROR"})");
  EXPECT_EQ(LoggingOfD(top + WithApp(app), code), R"({"log_level":"DEBUG"})");
  EXPECT_EQ(LoggingOfD(top + WithDeployment("logging_config: {}"), code), "{}");
  EXPECT_EQ(LoggingAmong(Valid(Config(top + WithApp(app))).submitted), R"({"encoding":"JSON"})");
}

TEST(LoggingTest, RefusesWhatPythonsLoggingLacks) {
  for (const auto [line, cause] : std::initializer_list<Case>{
           {"logging_config: {log_level: verbose}", "must be DEBUG, INFO"},
           {"logging_config: {log_level: 15}", "must be DEBUG, INFO"},
           {"logging_config: {encoding: XML}", "must be TEXT or JSON"},
           {"logging_config: {additional_log_standard_attrs: [user]}", "of a log record must be"},
       }) {
    ExpectOneError(WithDeployment(line), 5, cause);
  }
}

}  // namespace
}  // namespace muster::spec
