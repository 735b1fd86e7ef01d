#include "cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "base/characters.h"
#include "base/error.h"
#include "base/files.h"

namespace muster::cli {
namespace {

constexpr int kRed = 31;
constexpr int kGreen = 32;
constexpr int kYellow = 33;

// The length of the colour code that `text` starts with, or 0.
std::size_t ColourCodeLength(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && text[end] == 'm' ? end + 1 : 0;
}

// Takes one character off `text`, or one byte if it is not UTF-8, and spells it out if it must.
void MoveCharacter(std::string_view& text, std::string& plain) {
  const auto [code, length] = FirstCharacter(text);
  if (!code) {
    plain += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
  } else if (IsControl(*code)) {
    plain += Escaped(*code);
  } else {
    plain += text.substr(0, length);
  }
  text.remove_prefix(length);
}

// Counts characters, not the bytes that continue them.
std::size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte >> 6) != 2; });
}

}  // namespace

std::string Plain(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (const std::size_t length = ColourCodeLength(text); length > 0) {
      text.remove_prefix(length);
    } else if (text.starts_with('\r')) {
      text.remove_prefix(1);
      if (!text.starts_with('\n')) plain += '\n';
    } else {
      MoveCharacter(text, plain);
    }
  }
  return plain;
}

std::string OneLine(std::string_view text) {
  return boost::replace_all_copy(boost::replace_all_copy(Plain(text), "\n", "\\n"), "\t", "\\t");
}

std::string Indented(std::string_view text, std::string_view prefix) {
  std::string indented;
  std::istringstream lines(Plain(text));
  for (std::string line; std::getline(lines, line);) indented.append(prefix).append(line) += '\n';
  return indented;
}

std::string Table(const std::vector<std::vector<std::string>>& rows, std::string_view prefix) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], Width(OneLine(row[column])));
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line(prefix);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = OneLine(row[column]);
      line.append(cell).append(widths[column] - Width(cell) + 2, ' ');
    }
    table += boost::trim_right_copy(line) + '\n';
  }
  return table;
}

Style Style::For(int fd) {
  const char* no_colour = std::getenv("NO_COLOR");
  Style style;
  style.colour_ = ::isatty(fd) != 0 && (no_colour == nullptr || *no_colour == '\0');
  return style;
}

std::string Style::Status(std::string_view status) const {
  if (status == "RUNNING" || status == "HEALTHY") return Paint(status, kGreen);
  return Paint(OneLine(status),
               status == "DEPLOY_FAILED" || status == "UNHEALTHY" ? kRed : kYellow);
}

std::string Style::Notice(Severity severity, std::string_view message) const {
  const std::string text = Indented(message, "");
  if (severity == Severity::kError) return Paint("error: ", kRed) + text;
  return severity == Severity::kWarning ? Paint("warning: ", kYellow) + text : text;
}

std::string Style::Paint(std::string_view text, int colour) const {
  return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : std::string(text);
}

void Print(std::string_view text) { WriteAll(STDOUT_FILENO, text, "to standard output"); }

void PrintAside(std::string_view text) {
  try {
    WriteAll(STDERR_FILENO, text, "to standard error");
  } catch (const Error&) {
    // Nowhere is left to report it.
  }
}

void PrintNotice(Severity severity, std::string_view message) {
  PrintAside(Style::For(STDERR_FILENO).Notice(severity, message));
}

}  // namespace muster::cli
