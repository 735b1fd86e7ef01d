// Collects the errors and warnings of one input.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spec/parse.h"

namespace muster::spec {

class Findings {
 public:
  // With an empty `source`, messages carry no position.
  explicit Findings(std::string_view source) : source_(source) {}

  // Errors past the first hundred are only counted.
  void Error(int line, std::string message);
  [[nodiscard]] bool Full() const;

  // How often Error was called.
  [[nodiscard]] std::size_t Reports() const { return reports_; }

  // Each warning is given once, however often its cause appears, and only the first hundred.
  void Warn(int line, std::string message);

  // "config.yaml:12", or empty.
  [[nodiscard]] std::string Position(int line) const;

  // Both in the order of their lines.
  [[nodiscard]] std::vector<std::string> Errors() const;
  [[nodiscard]] std::vector<std::string> Warnings() const { return Format(warnings_); }

  template <typename T>
  [[nodiscard]] Checked<T> Conclude(T value) const {
    Checked<T> checked{.errors = Errors(), .warnings = Warnings()};
    if (errors_.empty()) checked.value = std::move(value);
    return checked;
  }

 private:
  using Messages = std::set<std::pair<int, std::string>>;

  [[nodiscard]] std::vector<std::string> Format(const Messages& messages) const;

  std::string source_;
  Messages errors_;
  Messages warnings_;
  std::size_t errors_left_out_ = 0;
  std::size_t reports_ = 0;
};

// The user's text in quotes, shortened, and safe to print on a terminal.
std::string Quote(std::string_view text);

// Whether UTF-8 `text` has a character that a terminal would act on.
bool HasControlCharacter(std::string_view text);

// "did you mean 'x'?", or the like when none is close. Requires at least one candidate.
std::string SuggestNearest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace muster::spec
