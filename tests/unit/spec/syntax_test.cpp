// However a config is spelled, it means the same; and broken text is refused.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"
#include "spec/parse.h"
#include "spec/yaml_writer.h"

namespace muster::spec {
namespace {

using std::string_literals::operator""s;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;

// What user code receives for this YAML value.
std::string AsArgument(std::string_view yaml) {
  const std::string args = App(WithApp("args:\n    a: " + std::string(yaml))).args;
  return args.substr(5, args.size() - 6);
}

TEST(SyntaxTest, EverySpellingReadsLikeTheCleanFile) {
  const std::string clean =
      "applications:\n- import_path: m:app\n  deployments:\n"
      "  - {name: A, num_replicas: 2, idempotent: true, health_check_period_s: 0.5}\n";
  std::string crlf;
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) {
    crlf += letter == '\n' ? "\r\n" : std::string(1, letter);
    utf16 += {letter, '\0'};
  }
  const std::string json =
      "{\n\t\"applications\": [{\"import_path\": \"m:app\", \"deployments\": [{\"name\": \"A\","
      "\"num_replicas\": 2.0, \"idempotent\": true, \"health_check_period_s\": 5E-1}]}]}";
  const std::string quoted =
      "applications:\n- import_path: m:app\n  deployments:\n"
      "  - {name: A, num_replicas: '2', idempotent: 'True', health_check_period_s: \"0.50\"}";
  const std::string merged = R"(
x-sizes: [&two 2]
first: &first {num_replicas: *two, idempotent: false}
second: &second {num_replicas: 9, health_check_period_s: .5}
applications:
- import_path: m:app
  deployments:
  - {name: A, idempotent: yes, <<: [*first, *second]}
)";
  for (const std::string& text : {"\xef\xbb\xbf" + clean, crlf, utf16, "---\n" + clean + "---\n",
                                  json, "\xef\xbb\xbf" + json, quoted, merged}) {
    EXPECT_EQ(App(text).submitted, App(clean).submitted) << text;
  }
}

TEST(SyntaxTest, ScalarsKeepTheirTypes) {
  for (const auto& [yaml, json] : std::initializer_list<std::pair<const char*, const char*>>{
           {"3", "3"},
           {"'3'", R"("3")"},
           {"!!str 3", R"("3")"},
           {"!!float 3", "3.0"},
           {"3.0", "3.0"},
           {"-.5", "-0.5"},
           {"1e-5", "1.0e-05"},
           {"12e34", R"("12e34")"},
           {"1_000", "1000"},
           {"+0x1F", "31"},
           {"0644", "420"},
           {"089", R"("089")"},
           {"1.2.3", R"("1.2.3")"},
           {"2024-01-02", R"("2024-01-02")"},
           {"-123456789012345678901234567890", "-123456789012345678901234567890"},
           {"Off", "false"},
           {"n", R"("n")"},
           {"nan", R"("nan")"},
           {"~", "null"},
           {"'null'", R"("null")"},
           {R"("\t\0\_")", "\"\\t\\u0000\u00a0\""},
           {"{b: 1, 2: [], '<<': {}}", R"({"2":[],"<<":{},"b":1})"},
       }) {
    EXPECT_EQ(AsArgument(yaml), json) << yaml;
  }
}

TEST(SyntaxTest, JsonEscapesAndNumbersSurvive) {
  EXPECT_EQ(Valid(ParseDeploymentOptions(
                R"({"user_config": ["\ud83d\ude00\/", 1e5, 1.0, 36893488147419103232, "1"]})")),
            "{\"user_config\":[\"\U0001F600/\",100000.0,1.0,36893488147419103232,\"1\"]}");
}

TEST(SyntaxTest, CommandsAndVariablesKeepTheirSpelling) {
  const AppConfig app = App(R"(applications:
- runtime_env: {env_vars: {VERSION: 1.10, NO: off, MODE: 0644}}
  deployments: [{name: a, command: [x, 1e-3, 007, True, .inf, '']}]
)");
  EXPECT_THAT(app.env_vars,
              ElementsAre(Pair("MODE", "0644"), Pair("NO", "off"), Pair("VERSION", "1.10")));
  EXPECT_EQ(app.deployments.at(0).options, R"({"command":["x","1e-3","007","True",".inf",""]})");
}

TEST(SyntaxTest, JsonFaultsHaveLines) {
  EXPECT_THAT(Errors("{\"applications\": [\n1\n,\n{\"import_path\": \"m:a\",\n\"nme\": 1}]}"),
              ElementsAre(StartsWith("c.yaml:2: an application must be a mapping"),
                          StartsWith("c.yaml:5: unknown key 'nme'")));
}

TEST(SyntaxTest, RefusesBrokenText) {
  for (const auto& [text, error] : std::initializer_list<std::pair<std::string, const char*>>{
           {"a: 1\nb: \"open\n",
            "c.yaml:3: invalid YAML at column 1: found unexpected end of stream"},
           {"a:\n\tb: 1\n", "c.yaml:2: invalid YAML"},
           {"a: 1\nb: *missing\n", "c.yaml:2: no anchor 'missing'"},
           {"a: &loop\n  b: *loop\n", "c.yaml:2: no anchor 'loop'"},
           {"a: 1\n[b]: 2\n", "c.yaml:2: a key must be text"},
           {"a: 1\nb: !include x\n", "c.yaml:2: the tag '!include'"},
           {"a: 1\n---\nb: 2\n", "c.yaml:3: a second YAML document"},
           {"a: 1\nb: caf\xe9!\n", "c.yaml:2: not UTF-8 text"},
           {"a: 1\nb: \0\n"s, "c.yaml:2: not UTF-8 text"},
           {"{\"applications\": []}\0x"s, "c.yaml:1: not UTF-8 text"},
           {"applications: []\n<<: 1\n", "c.yaml:2: '<<' takes a mapping"},
           {R"({"applications": [{"import_path": "m:a", "args": {"a": NaN}}]})",
            "c.yaml:1: 'NaN' is not a finite number"},
       }) {
    EXPECT_THAT(Errors(text), ElementsAre(StartsWith(error))) << text;
  }
}

TEST(SyntaxTest, NamesBlanksThatCannotBeSeen) {
  EXPECT_THAT(Errors("a:\n\tb: 1\n"), ElementsAre(HasSubstr("indent with spaces, not tabs")));
  EXPECT_THAT(Errors("a:\u00a01\nb: 1\n"), ElementsAre(HasSubstr("line 1 has a no-break space")));
}

TEST(SyntaxTest, RefusesInputPastALimit) {
  std::string bomb = "a: &a [x, x]\n";
  for (int level = 0; level < 50; ++level) bomb += "a: &a [*a, *a]\n";
  std::string tower = "a: &a []\n";
  for (int level = 0; level < 100; ++level) tower += "a: &a [*a]\n";

  EXPECT_THAT(Errors(bomb), ElementsAre(HasSubstr("more than 500000 values")));
  EXPECT_THAT(Errors(tower), ElementsAre(HasSubstr("nested more than 64 deep")));
  EXPECT_THAT(Errors(std::string(1'000'000, '[')), ElementsAre(HasSubstr("nested more than")));
  EXPECT_THAT(Errors(std::string(100'000, '[') + std::string(100'000, ']')),
              ElementsAre(HasSubstr("nested more than")));
  EXPECT_THAT(Errors(std::string(kMaxConfigBytes + 1, ' ')), ElementsAre(HasSubstr("4 MiB")));
}

TEST(SyntaxTest, MessagesAreBounded) {
  std::string text = "applications: []\n" + std::string(500, 'k') + ": 1\n";
  for (int key = 0; key < 149; ++key) text += "key" + std::to_string(key) + ": 1\n";
  const auto errors = Errors(text);
  ASSERT_EQ(errors.size(), 101);
  EXPECT_THAT(errors.front(), AllOf(HasSubstr("kkk...'"), testing::SizeIs(testing::Lt(200))));
  EXPECT_EQ(errors.back(), "and 50 more errors");
}

TEST(ToYamlTest, KeepsOrderAndQuotesWhatWouldChangeType) {
  EXPECT_EQ(ToYaml(R"({"z": ["on", "1.0", "", "2024-01-02", "é"], "a": {"b": 1e-5, "c": {}},
                       "text": "one\ntwo", "none": null})"),
            "z:\n- 'on'\n- '1.0'\n- ''\n- '2024-01-02'\n- é\n"
            "a:\n  b: 1.0e-05\n  c: {}\ntext: |-\n  one\n  two\nnone: null\n");
}

}  // namespace
}  // namespace muster::spec
