// `muster logs`.
#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/following.h"
#include "cli/log_text.h"
#include "cli/terminal.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

// A new operator may not list a log at once, so our place in it is kept for a while.
constexpr std::chrono::minutes kBookmarkLife{30};

struct LogsArguments : WatchArguments {
  bool workers = false;
};

// Prints each line once, however often it looks and wherever a look fails.
class LogPrinter {
 public:
  LogPrinter(const Client& client, const LogsArguments& arguments)
      : client_(client), arguments_(arguments), tail_(arguments.tail) {}

  // Unless `is_last`, a line that is still being written waits for a later look.
  void Look(bool is_last) {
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
    tail_.reset();
    std::erase_if(bookmarks_,
                  [&](const auto& entry) { return now - entry.second.listed_at > kBookmarkLife; });
  }

  // After the last look, unless it follows. Throws NotFound if the filters let nothing pass.
  void Finish() const {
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

 private:
  struct Bookmark {
    std::string cursor;
    bool has_lines = false;
    bool ended = false;
    std::chrono::steady_clock::time_point listed_at;
  };

  [[nodiscard]] std::vector<api::LogInfo> List() const {
    const std::string body = client_.Get(MusterRoute("/logs?" + FilterQuery(arguments_)));
    std::vector<api::LogInfo> logs = api::Decode<api::Logs>(body).logs;
    // A worker's output goes to its driver already.
    if (!arguments_.workers && !arguments_.replica) {
      std::erase_if(logs, [](const api::LogInfo& log) { return log.kind == "worker"; });
    }
    return logs;
  }

  void Read(const api::LogInfo& log, Bookmark& bookmark, bool to_the_end) {
    const std::string target = MusterRoute(fmt::format(
        "/logs/{}?{}{}", service::EncodeForUrl(log.replica_id),
        FilterQuery({.request_id = arguments_.request_id}), to_the_end ? "" : "whole_lines=1&"));
    std::string start = tail_ ? fmt::format("tail={}", *tail_) : "";
    for (bool more = true; more; start.clear()) {
      if (start.empty()) start = "cursor=" + service::EncodeForUrl(bookmark.cursor);
      const auto piece = api::Decode<api::LogText>(client_.Get(target + start));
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

  void PrintLines(const api::LogInfo& log, std::string_view text) {
    if (arguments_.json) return PrintObjects(LinesAsJson(log, text));
    Print(LabelledLines(log, text));
    has_printed_ = has_printed_ || !text.empty();
  }

  void PrintEnding(const api::LogInfo& log, const Bookmark& bookmark) {
    // That an import or a worker has finished is no news, nor the end of a stranger to the request.
    if (log.kind != "replica" && !log.exit->failed) return;
    if (arguments_.request_id && !(bookmark.has_lines && log.exit->failed)) return;
    if (arguments_.json) return PrintObjects({EndingAsJson(log)});
    PrintLines(log, EndingText(*log.exit));
  }

  // Without --follow they make one document, which may be too large to hold.
  void PrintObjects(const std::vector<std::string>& objects) {
    std::string text;
    for (const std::string& object : objects) {
      const char* opening = std::exchange(has_printed_, true) ? ",\n  " : "{\"lines\": [\n  ";
      text += arguments_.follow ? object + '\n' : opening + object;
    }
    Print(text);
  }

  const Client& client_;
  const LogsArguments& arguments_;
  std::optional<int> tail_;                    // Only for the first look.
  std::map<std::string, Bookmark> bookmarks_;  // By replica.
  bool has_printed_ = false;
};

void ShowLogs(const Client& client, const LogsArguments& arguments) {
  LogPrinter printer(client, arguments);
  if (arguments.follow) return Follow(client, [&](bool is_last) { printer.Look(is_last); });
  if (arguments.request_id) std::this_thread::sleep_for(kAccessLogLag);
  printer.Look(/*is_last=*/true);
  printer.Finish();
}

}  // namespace

void AddLogsCommand(Command& root) {
  Command& logs =
      root.AddCommand("logs", "Print the output of replicas and imports, dead ones too");
  auto& arguments = logs.Own<LogsArguments>();
  AddWatchOptions(logs, arguments);
  logs.Add({"--request-id", &arguments.request_id, "Only the lines of this request", Value::kText,
            "ID"});
  logs.Add({.names = "-n,--tail",
            .into = &arguments.tail,
            .help = "Only the last lines of each log",
            .value = Value::kCount,
            .excludes = "--request-id"});
  logs.Add({"--workers", &arguments.workers, "Those of task workers too"});
  logs.notes = R"(The log of a dead replica ends with a line that says how it ended.
--request-id takes a reply's x-request-id. It gives what replicas printed and logged for that
request, along handle calls too, and then its line of the access log.)";
  logs.examples = {"muster logs chat --tail 20 --follow",
                   "muster logs chat --deployment Model --rank 2",
                   "muster logs --request-id 0b6e1f0c-52d3-4c7e-9d55-1a2b3c4d5e6f"};
  logs.CallsMuster([&](const Client& client) { ShowLogs(client, arguments); });
}

}  // namespace muster::cli
