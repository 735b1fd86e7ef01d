// Text for a terminal or a pipe. Whatever a user or a replica wrote goes through Plain or OneLine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/log.h"

namespace muster::cli {

// Text that cannot command a terminal: colour codes are dropped, a carriage return ends its line,
// and other control characters but newline and tab are spelled out, as are bytes that are not
// UTF-8.
std::string Plain(std::string_view text);

// The same, with newlines and tabs spelled out too.
std::string OneLine(std::string_view text);

// Plain text with `prefix` before each line and a newline after it.
std::string Indented(std::string_view text, std::string_view prefix);

// Columns two spaces apart, each row after `prefix`. Cells go through OneLine.
std::string Table(const std::vector<std::vector<std::string>>& rows, std::string_view prefix = "");

class Style {
 public:
  Style() = default;  // No colour.

  // Has colour if `fd` is a terminal and NO_COLOR is not set.
  static Style For(int fd);

  // A status such as RUNNING, in the colour of its meaning.
  [[nodiscard]] std::string Status(std::string_view status) const;

  // A whole line, or several, that starts with "warning: " or "error: " if it is one.
  [[nodiscard]] std::string Notice(Severity severity, std::string_view message) const;

 private:
  [[nodiscard]] std::string Paint(std::string_view text, int colour) const;

  bool colour_ = false;
};

// To standard output, unbuffered. Throws Error if that fails.
void Print(std::string_view text);

// To standard error, unbuffered. A failure is ignored: there is nowhere left to report it.
void PrintAside(std::string_view text);
void PrintNotice(Severity severity, std::string_view message);

}  // namespace muster::cli
