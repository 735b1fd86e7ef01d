// Prints the lines of logs, whether they come through the control API or from their files.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/following.h"
#include "operator/api_types.h"
#include "operator/log_query.h"

namespace muster::cli {

struct LogSource {
  std::function<std::vector<api::LogInfo>()> list;
  // Throws NotFound if the log has been removed.
  std::function<api::LogText(const std::string& replica, const service::LogQuery& piece)> read;
};

struct LogsArguments : WatchArguments {
  bool workers = false;
  bool clean_endings = true;  // Also say that a replica ended if it did not fail.
};

// Prints each line once, however often it looks and wherever a look fails.
class LogPrinter {
 public:
  LogPrinter(LogSource source, LogsArguments arguments);

  // Unless `is_last`, a line that is still being written waits for a later look.
  void Look(bool is_last);

  // After the last look, unless it follows. Throws NotFound if the filters let nothing pass.
  void Finish() const;

 private:
  struct Bookmark {
    std::string cursor;
    bool has_lines = false;
    bool ended = false;
    std::chrono::steady_clock::time_point listed_at;
  };

  [[nodiscard]] std::vector<api::LogInfo> List() const;
  void Read(const api::LogInfo& log, Bookmark& bookmark, bool to_the_end);
  void PrintLines(const api::LogInfo& log, std::string_view text);
  void PrintEnding(const api::LogInfo& log, const Bookmark& bookmark);
  void PrintObjects(const std::vector<std::string>& objects);

  LogSource source_;
  LogsArguments arguments_;                    // Its `tail` is dropped after the first look.
  std::map<std::string, Bookmark> bookmarks_;  // By replica.
  bool has_printed_ = false;
};

}  // namespace muster::cli
