#include "cli/log_printer.h"

#include <utility>

#include <fmt/core.h>

#include "cli/log_text.h"
#include "cli/terminal.h"

namespace muster::cli {
namespace {

// A new operator may not list a log at once, so our place in it is kept for a while.
constexpr std::chrono::minutes kBookmarkLife{30};

}  // namespace

LogPrinter::LogPrinter(LogSource source, LogsArguments arguments)
    : source_(std::move(source)), arguments_(std::move(arguments)) {}

void LogPrinter::Look(bool is_last) {
  const auto now = std::chrono::steady_clock::now();
  for (const api::LogInfo& log : List()) {
    Bookmark& bookmark = bookmarks_[log.replica_id];
    bookmark.listed_at = now;
    try {
      if (bookmark.cursor != log.end) Read(log, bookmark, is_last || log.exit);
    } catch (const NotFound&) {
      continue;  // Its turn to be removed came after the listing.
    }
    if (log.exit && !std::exchange(bookmark.ended, true)) PrintEnding(log, bookmark);
  }
  arguments_.tail.reset();
  std::erase_if(bookmarks_,
                [&](const auto& entry) { return now - entry.second.listed_at > kBookmarkLife; });
}

void LogPrinter::Finish() const {
  if (arguments_.request_id && !has_printed_) {
    throw NotFound(fmt::format("no log that is kept has request '{}'", *arguments_.request_id));
  }
  if (bookmarks_.empty() && !FilterQuery(arguments_).empty()) {
    throw NotFound(
        "no log matches. `muster status` has the names, and `muster explain` says why a replica "
        "has not started");
  }
  if (arguments_.json) Print(has_printed_ ? "\n]}\n" : "{\"lines\": []}\n");
}

std::vector<api::LogInfo> LogPrinter::List() const {
  std::vector<api::LogInfo> logs = source_.list();
  // A worker's output goes to its driver already.
  if (!arguments_.workers && !arguments_.replica) {
    std::erase_if(logs, [](const api::LogInfo& log) { return log.kind == "worker"; });
  }
  return logs;
}

void LogPrinter::Read(const api::LogInfo& log, Bookmark& bookmark, bool to_the_end) {
  service::LogQuery query{
      .request_id = arguments_.request_id, .tail = arguments_.tail, .whole_lines = !to_the_end};
  for (bool more = true; more; query.tail.reset()) {
    query.cursor = bookmark.cursor;
    const api::LogText piece = source_.read(log.replica_id, query);
    if (piece.gap) {
      PrintNotice(Severity::kWarning,
                  fmt::format("lines of {} were rotated away unread", log.replica_id));
    }
    PrintLines(log, WithoutEnding(log, piece.text));
    bookmark.cursor = piece.cursor;
    bookmark.has_lines = bookmark.has_lines || !piece.text.empty();
    more = piece.more;
  }
}

void LogPrinter::PrintLines(const api::LogInfo& log, std::string_view text) {
  if (arguments_.json) return PrintObjects(LinesAsJson(log, text));
  Print(LabelledLines(log, text));
  has_printed_ = has_printed_ || !text.empty();
}

void LogPrinter::PrintEnding(const api::LogInfo& log, const Bookmark& bookmark) {
  // That an import or a worker has finished is no news, nor the end of a stranger to the request.
  if (!log.exit->failed && !(log.kind == "replica" && arguments_.clean_endings)) return;
  if (arguments_.request_id && !(bookmark.has_lines && log.exit->failed)) return;
  if (arguments_.json) return PrintObjects({EndingAsJson(log)});
  PrintLines(log, EndingText(*log.exit));
}

// Without --follow they make one document, which may be too large to hold.
void LogPrinter::PrintObjects(const std::vector<std::string>& objects) {
  std::string text;
  for (const std::string& object : objects) {
    const char* opening = std::exchange(has_printed_, true) ? ",\n  " : "{\"lines\": [\n  ";
    text += arguments_.follow ? object + '\n' : opening + object;
  }
  Print(text);
}

}  // namespace muster::cli
