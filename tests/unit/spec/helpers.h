#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "spec/parse.h"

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

}  // namespace muster::spec
