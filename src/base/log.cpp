#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace muster {
namespace {

constexpr std::size_t kRotateBytes = std::size_t{10} << 20;
constexpr const char* kLogPattern = "%Y-%m-%d %H:%M:%S.%e %l: %v";

std::shared_ptr<spdlog::logger> MakeLogger(spdlog::sink_ptr sink, const char* pattern) {
  auto logger = std::make_shared<spdlog::logger>("", std::move(sink));
  logger->set_pattern(pattern);
  logger->flush_on(spdlog::level::info);
  logger->set_error_handler([](const std::string&) {});
  return logger;
}

std::shared_ptr<spdlog::logger>& ProcessLog() {
  static auto log = MakeLogger(std::make_shared<spdlog::sinks::stderr_sink_mt>(), kLogPattern);
  return log;
}

// Falls back to standard error: a process that cannot log must still serve.
spdlog::sink_ptr OpenRotating(const std::filesystem::path& path) {
  try {
    return std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path, kRotateBytes, 1);
  } catch (const spdlog::spdlog_ex& error) {
    Log(Severity::kWarning, error.what());
    return std::make_shared<spdlog::sinks::stderr_sink_mt>();
  }
}

spdlog::level::level_enum LevelOf(Severity severity) {
  if (severity == Severity::kError) return spdlog::level::err;
  return severity == Severity::kWarning ? spdlog::level::warn : spdlog::level::info;
}

}  // namespace

void LogToFile(const std::filesystem::path& path) {
  ProcessLog() = MakeLogger(OpenRotating(path), kLogPattern);
}

void Log(Severity severity, std::string_view message) {
  ProcessLog()->log(LevelOf(severity), spdlog::string_view_t(message));
}

LineFile::LineFile(const std::filesystem::path& path)
    : file_(MakeLogger(OpenRotating(path), "%v")) {}

void LineFile::Append(std::string_view line) {
  file_->log(spdlog::level::info, spdlog::string_view_t(line));
}

}  // namespace muster
