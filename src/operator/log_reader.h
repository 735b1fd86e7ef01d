// Reads the logs that runners and controllers write, which needs none of them to be alive.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/files.h"
#include "operator/api_types.h"
#include "operator/log_query.h"
#include "protocol/layout.h"
#include "service/record.h"

namespace muster::service {

// NAME.1.log and NAME.log as one text, as it was when this was made. A cursor is a place in it
// that stays true when the files rotate.
class RotatedLog {
 public:
  static constexpr std::size_t kMaxReadBytes = std::size_t{1} << 20;

  explicit RotatedLog(const fs::path& path);

  // Makes it end before a last line that is still being written, unless that is very long.
  void DropUnfinishedLine();

  [[nodiscard]] std::string End() const { return CursorAt(size_); }

  // Where the last `lines` lines start.
  [[nodiscard]] std::string Tail(std::size_t lines) const;

  // At most kMaxReadBytes, in whole lines if it can. Reads from the start if `cursor` is empty,
  // or names a place that has been rotated away.
  [[nodiscard]] api::LogText Read(const std::string& cursor) const;

  // Hands over pieces of whole lines, the last first, for as long as `take` returns true.
  void ReadBackwards(const std::function<bool(const std::string&)>& take) const;

 private:
  struct Part {
    Fd file;
    std::string name;  // It stays when the file is renamed, and no later file has it.
    std::size_t start = 0;
    std::size_t size = 0;
  };

  [[nodiscard]] std::string CursorAt(std::size_t position) const;
  [[nodiscard]] std::optional<std::size_t> PositionOf(const std::string& cursor) const;
  [[nodiscard]] std::string Slice(std::size_t from, std::size_t to) const;

  std::vector<Part> parts_;
  std::size_t size_ = 0;
};

// Stands for the access log where a replica's id would. No replica's id has its length.
inline constexpr std::string_view kAccessLogName = "gateway";

// The logs that are still kept and that `query` wants, by cluster and oldest first.
std::vector<api::LogInfo> ListLogs(const protocol::Layout& layout, const LogQuery& query);

// Throws Refusal if there is none. `replica` may be any text.
RotatedLog OpenReplicaLog(const protocol::Layout& layout, const std::string& replica);

RotatedLog OpenAccessLog(const protocol::Layout& layout);

// The piece that `query` asks for, of a replica's log or of kAccessLogName. Throws Refusal if there
// is no such log.
api::LogText ReadLog(const protocol::Layout& layout, const std::string& name,
                     const LogQuery& query);

std::vector<fs::path> ClusterLogFolders(const protocol::Layout& layout);

inline constexpr std::size_t kDeletedClusterLogsKept = 10;

// Removes the logs of all but the latest deleted clusters, as far as it can. Never throws.
void PruneClusterLogs(const protocol::Layout& layout, const Fleet& fleet);

}  // namespace muster::service
