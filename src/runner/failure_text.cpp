#include "runner/failure_text.h"

namespace muster::runner {
namespace {

constexpr std::size_t kStartBytes = 2'000;
constexpr std::size_t kEndBytes = 14'000;
constexpr std::size_t kLineBytes = 500;
constexpr const char* kLastOutput = " Its last output:";

}  // namespace

std::string FailureText(std::string_view summary, std::string_view detail) {
  detail = detail.substr(0, detail.find_last_not_of("\r\n ") + 1);
  std::string text(summary);
  if (!detail.empty()) text.append("\n").append(detail);
  if (text.size() > kStartBytes + kEndBytes) {
    text.replace(kStartBytes, text.size() - kStartBytes - kEndBytes, "\n[...]\n");
  }
  return text;
}

std::string FailureWithLastOutput(std::string_view summary, std::string_view output) {
  return FailureText(std::string(summary) + (output.empty() ? "" : kLastOutput), output);
}

std::string FirstLineOf(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  return std::string(line.substr(0, kLineBytes)) + (line.size() > kLineBytes ? "..." : "");
}

std::string ErrorIn(std::string_view text) {
  // A frame's lines are indented, and the exception's first is not.
  std::size_t end = text.rfind("  File \"");
  while ((end = text.find('\n', end)) != std::string_view::npos) {
    if (!text.substr(++end).starts_with(' ')) return FirstLineOf(text.substr(end));
  }
  return FirstLineOf(text);
}

std::string_view WithoutLastOutput(std::string_view failure) {
  return failure.substr(0, failure.find(kLastOutput));
}

}  // namespace muster::runner
