#include "gateway/access_log.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include <fmt/chrono.h>
#include <fmt/compile.h>

#include "base/log.h"
#include "gateway/buffer.h"

namespace muster::gateway {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{64} << 10;
constexpr Duration kBatchDelay{100};
constexpr std::size_t kLongestText = 1024;

void AppendQuoted(std::string_view text, std::string& out) {
  text = text.substr(0, kLongestText);
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    Append(out, " \"", text, "\"");
  } else {
    fmt::format_to(std::back_inserter(out), " {:?}", text);
  }
}

}  // namespace

void FormatAccess(Time time, const AccessRecord& record, std::string& out) {
  const std::tm utc = fmt::gmtime(std::chrono::system_clock::to_time_t(time));
  fmt::format_to(std::back_inserter(out), FMT_COMPILE("{:%FT%T}.{:03}Z {}"), utc,
                 time.time_since_epoch().count() % 1000, record.client);
  for (const std::string_view text : {record.request_id, record.app, record.method, record.path}) {
    AppendQuoted(text, out);
  }
  const auto micros = record.took.count();
  fmt::format_to(std::back_inserter(out), FMT_COMPILE(" {} {} {}.{:03}ms {}{}"), record.status,
                 record.bytes, micros / 1000, micros % 1000,
                 record.replica.empty() ? "-" : record.replica, record.cut ? " cut" : "");
  if (!record.trace_id.empty()) Append(out, " trace=", record.trace_id);
  out += '\n';
}

AccessLog::Sink AccessLog::ToFile(const std::filesystem::path& path) {
  return [path, file = std::optional<LineFile>()](std::string_view lines) mutable {
    if (!file) file.emplace(path);
    file->Append(lines.substr(0, lines.size() - 1));  // It adds the last newline.
  };
}

void AccessLog::Add(const AccessRecord& record) {
  FormatAccess(loop_.Now(), record, batch_);
  if (batch_.size() >= kBatchBytes) return Flush();
  if (!timer_.pending()) timer_.After(kBatchDelay, [this] { Flush(); });
}

void AccessLog::Flush() {
  if (batch_.empty()) return;
  sink_(batch_);
  batch_.clear();
}

}  // namespace muster::gateway
