#include <sstream>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "helpers.h"
#include "spec/parse.h"
#include "spec/yaml_writer.h"

namespace muster::spec {
namespace {

std::string Explain(const rc::detail::TestResult& result) {
  std::ostringstream text;
  rc::detail::printResultMessage(result, text);
  return text.str();
}

template <typename Property>
void ExpectToHold(Property property) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = 2000;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << Explain(result);
}

std::size_t Below(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

// Pieces that mean something to YAML or to a config, and that are valid inside a JSON string.
std::string Piece() {
  static const std::vector<std::string> kPieces = {
      "",        " ",       "-",    ":",       ": ",   "#",       "'",   "\\\"", "\\n", "\\t",
      "\\u0000", "\\u0085", "é",    "0",       "1",    "9",       ".",   "e",    "_",   "x",
      "~",       "null",    "yes",  "<<",      "[",    "]",       "{",   "}",    ",",   "&a ",
      "*a",      "!",       "|",    "\\u2028", "---",  "%",       "?",   "\\r",  "/",   "1e400",
      "+",       "@",       ".inf", "auto",    "name", "command", "\\\\"};
  return kPieces[Below(kPieces.size())];
}

std::string JsonString() {
  std::string text = "\"";
  for (std::size_t left = Below(5); left > 0; --left) text += Piece();
  return text + '"';
}

TEST(SpecProperty, APrintedConfigDeploysAsTheSameConfig) {
  ExpectToHold([] {
    const std::string number = std::to_string(*rc::gen::arbitrary<int>());
    const AppConfig app = App(R"({"applications": [{"import_path": "m:a", "args": {)" +
                              JsonString() + ": [" + JsonString() + ", " + number + ", " + number +
                              "e" + std::to_string(Below(40)) + "]}}]}");
    AppConfig printed = App(ToYaml(R"({"applications": [)" + app.submitted + "]}"));
    printed.origin = app.origin;  // Its keys stand on other lines.
    RC_ASSERT(printed == app);
  });
}

TEST(SpecProperty, ADamagedConfigIsEitherRefusedWithALineOrInItsPlainForm) {
  ExpectToHold([] {
    std::string text = R"(http_options: {port: 80}
applications:
- import_path: m:app
  args: &a {k: [1.5, x]}
  runtime_env: {env_vars: {A: 1}, working_dir: 'file:///a'}
  deployments:
  - {name: D, num_replicas: '2', user_config: *a, ray_actor_options: {num_gpus: 1}}
)";
    for (std::size_t left = 1 + Below(3); left > 0; --left) {
      const std::size_t at = Below(text.size());
      const std::size_t length = Below(4);
      text.replace(at, length, Piece());
    }
    const auto checked = Config(text);
    RC_ASSERT(checked.value.has_value() == checked.errors.empty());
    for (const std::string& error : checked.errors) RC_ASSERT(error.starts_with("c.yaml:"));
    for (const AppConfig& app : checked.value.value_or(ServeConfig{}).applications) {
      RC_ASSERT(App(R"({"applications": [)" + app.submitted + "]}").submitted == app.submitted);
    }
  });
}

}  // namespace
}  // namespace muster::spec
