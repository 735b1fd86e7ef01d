#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "spec/parse.h"
#include "spec/resolve.h"

namespace muster::spec {

// Throws the first error, which fails the test.
template <typename T>
T Valid(Checked<T> checked) {
  if (!checked.value) throw std::runtime_error(checked.errors.at(0));
  return *checked.value;
}

inline Checked<ServeConfig> Config(std::string_view text) { return ParseConfig(text, "c.yaml"); }

inline std::vector<std::string> Errors(std::string_view text) { return Config(text).errors; }

// A config whose one application has this line as its third.
inline std::string WithApp(std::string_view line) {
  return "applications:\n- import_path: m:app\n  " + std::string(line) + "\n";
}

// A config whose one deployment, "D", has this line as its fifth.
inline std::string WithDeployment(std::string_view line) {
  return WithApp("deployments:\n  - name: D\n    " + std::string(line));
}

inline AppConfig App(std::string_view text) { return Valid(Config(text)).applications.at(0); }

struct Case {
  std::string_view line;
  std::string_view cause;
};

inline void ExpectOneError(const std::string& text, int line, std::string_view cause) {
  EXPECT_THAT(Errors(text), testing::ElementsAre(testing::AllOf(
                                testing::StartsWith("c.yaml:" + std::to_string(line) + ": "),
                                testing::HasSubstr(std::string(cause)))))
      << text;
}

inline Submission Submit(std::string_view config) {
  const AppConfig app = App(config);
  return {.config = app, .code = {.import_path = app.import_path, .app_dir = "/code"}};
}

// Resolves a file that sets `line` for D against code that sets `options`.
inline Checked<Release> ResolveD(std::string_view line, std::string_view options = "{}",
                                 bool reconfigurable = true) {
  return Resolve(Submit(WithDeployment(line)),
                 R"({"deployments": [{"name": "D", "options": )" + std::string(options) +
                     R"(, "reconfigurable": )" + (reconfigurable ? "true" : "false") + "}]}");
}

inline Deployment Resolved(std::string_view line, std::string_view options = "{}") {
  return Valid(ResolveD(line, options)).deployments.at(0);
}

}  // namespace muster::spec
