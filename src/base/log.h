// The log of a control process: standard error, until LogToFile.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include <fmt/core.h>

#include "base/fields.h"

namespace spdlog {
class logger;
}

namespace muster {

enum class Severity { kInfo, kWarning, kError };
MUSTER_VALUES(Severity, kInfo, kWarning, kError)

// Appends to `path`, which rotates at 10 MiB and keeps one older file.
void LogToFile(const std::filesystem::path& path);

// Never throws: a full disk loses the line.
void Log(Severity severity, std::string_view message);

template <typename... Args>
void LogInfo(fmt::format_string<Args...> format, Args&&... args) {
  Log(Severity::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void LogWarning(fmt::format_string<Args...> format, Args&&... args) {
  Log(Severity::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void LogError(fmt::format_string<Args...> format, Args&&... args) {
  Log(Severity::kError, fmt::format(format, std::forward<Args>(args)...));
}

// A file of bare lines that rotates like the log, and like it never throws.
class LineFile {
 public:
  explicit LineFile(const std::filesystem::path& path);

  // Adds the newline.
  void Append(std::string_view line);

 private:
  std::shared_ptr<spdlog::logger> file_;
};

}  // namespace muster
