#include "spec/logging.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "spec/rules.h"

namespace muster::spec {
namespace {

// Each application and replica gets a copy.
constexpr std::size_t kMaxLoggingBytes = 4096;

struct LogLevel {
  std::string_view name;
  std::string_view number;
};

constexpr auto kLogLevels = std::to_array<LogLevel>({{"NOTSET", "0"},
                                                     {"DEBUG", "10"},
                                                     {"INFO", "20"},
                                                     {"WARNING", "30"},
                                                     {"WARN", "30"},
                                                     {"ERROR", "40"},
                                                     {"CRITICAL", "50"},
                                                     {"FATAL", "50"}});

// The plain form of a level is its name.
void ReadLogLevel(const Field& field) {
  Value& value = field.value();
  const auto* level = std::ranges::find_if(kLogLevels, [&](const LogLevel& known) {
    return value.text == known.name || value.text == known.number;
  });
  if (level == kLogLevels.end()) {
    return field.Expected("DEBUG, INFO, WARNING, ERROR or CRITICAL, or the number of one");
  }
  value.kind = Kind::kString;
  value.text = level->name;
}

Rule AnyOf(std::vector<std::string_view> names) {
  return Choice(std::move(names), [](std::size_t) {});
}

void ReadRecordAttributes(const Field& field) {
  field.ForEachItem("an attribute of a log record",
                    AnyOf({"args",     "asctime",  "created",     "exc_info",   "exc_text",
                           "filename", "funcName", "levelname",   "levelno",    "lineno",
                           "message",  "module",   "msecs",       "msg",        "name",
                           "pathname", "process",  "processName", "stack_info", "relativeCreated",
                           "taskName", "thread",   "threadName"}));
}

void KeepLogging(const Field& field, std::optional<JsonText>& target) {
  JsonText text = ToJsonText(field.value());
  if (text.size() > kMaxLoggingBytes) {
    return field.Error(fmt::format("is longer than {} bytes", kMaxLoggingBytes));
  }
  target = std::move(text);
}

Rule Logging(std::optional<JsonText>& target, Rule access_log) {
  return Both(Section({
                  {"enable_access_log", std::move(access_log)},
                  {"encoding", AnyOf({"TEXT", "JSON"})},
                  {"log_level", ReadLogLevel},
                  {"logs_dir", NoEffect("logs are kept in the state folder")},
                  {"additional_log_standard_attrs", ReadRecordAttributes},
              }),
              With(KeepLogging, target));
}

}  // namespace

Rule TopLevelLogging(std::optional<JsonText>& target, bool& access_log) {
  return Logging(target, Boolean(access_log));
}

Rule InnerLogging(std::optional<JsonText>& target) {
  return Logging(target,
                 NoEffect("only the top-level logging_config sets the access log", {"true"}));
}

std::optional<JsonText> LoggingAmong(const JsonText& top_level) {
  Findings findings("");
  const Value keys = ReadDocument(top_level, findings).value_or(Value{});
  const Value* logging = keys.Find("logging_config");
  return logging != nullptr ? std::optional(ToJsonText(*logging)) : std::nullopt;
}

}  // namespace muster::spec
