#include "operator/log_reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>

#include <fmt/core.h>

#include "protocol/log_files.h"
#include "service/refusal.h"

namespace muster::service {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{64} << 10;
constexpr std::size_t kPieceBytes = std::size_t{256} << 10;

bool IsReplicaId(const std::string& text) {
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  };
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, allowed);
}

// The inode is not enough: a new file often gets that of the one which was just rotated away.
std::string LastingNameOf(const struct statx& file) {
  if ((file.stx_mask & STATX_BTIME) == 0) return std::to_string(file.stx_ino);
  return fmt::format("{}.{}.{}", file.stx_ino, file.stx_btime.tv_sec, file.stx_btime.tv_nsec);
}

// Each update of a progress bar is printed as a line, and so counts as one. Requires: index > 0.
bool StartsALine(std::string_view text, std::size_t index) {
  return text[index - 1] == '\n' || (text[index - 1] == '\r' && text[index] != '\n');
}

std::string KindOf(protocol::Job job) {
  if (job == protocol::Job::kImport) return "import";
  if (job == protocol::Job::kDecide) return "policy";
  return job == protocol::Job::kServe ? "replica" : "worker";
}

// Without its end and its exit. None if it was removed a moment ago, or cut short by a crash.
std::optional<api::LogInfo> ReadLabel(const fs::path& file) {
  try {
    const auto label = protocol::Decode<protocol::LogLabel>(ReadFile(file));
    return api::LogInfo{.replica_id = file.stem(),
                        .kind = KindOf(label.job),
                        .app = label.identity.app,
                        .deployment = label.deployment,
                        .rank = label.identity.rank,
                        .epoch = label.identity.epoch,
                        .cluster = label.cluster,
                        .node = label.node,
                        .started_time_s = ToSeconds(label.started_at.time_since_epoch())};
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The exit first, so that a log that has one has all its lines before its end.
void AddEnding(const fs::path& stem, api::LogInfo& log) {
  if (const auto exit = protocol::ReadLogExit(stem)) {
    log.exit = {ToSeconds(exit->time.time_since_epoch()), exit->reason, exit->failed,
                exit->out_of_memory};
  }
  log.end = RotatedLog(stem.string() + ".log").End();
}

}  // namespace

RotatedLog::RotatedLog(const fs::path& path) {
  // The newer first: if they rotate in between, both are the same file and nothing is skipped.
  Fd newer(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Fd older(::open(fs::path(path).replace_extension("1.log").c_str(), O_RDONLY | O_CLOEXEC));
  for (Fd* file : {&older, &newer}) {
    if (!*file) continue;
    struct statx facts{};
    if (::statx(file->get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0)
      continue;
    std::string name = LastingNameOf(facts);
    if (!parts_.empty() && parts_.back().name == name) continue;
    const auto size = static_cast<std::size_t>(facts.stx_size);
    parts_.push_back(
        {.file = std::move(*file), .name = std::move(name), .start = size_, .size = size});
    size_ += size;
  }
}

// A carriage return counts as an end, or a progress bar would show only when it is full.
void RotatedLog::DropUnfinishedLine() {
  const std::size_t from = size_ - std::min(size_, kBlockBytes);
  const std::size_t last = Slice(from, size_).find_last_of("\r\n");
  if (last != std::string::npos || from == 0) size_ = from + (last + 1);
}

std::string RotatedLog::Tail(std::size_t lines) const {
  if (lines == 0 || size_ == 0) return End();
  // The last byte belongs to the last line, whether or not it is a newline.
  for (std::size_t to = size_ - 1; to > 0;) {
    const std::size_t from = to - std::min(to, kBlockBytes);
    const std::string block = Slice(from, to + 1);
    for (std::size_t size = block.size(); size > 1; --size) {
      const std::size_t index = size - 1;
      if (StartsALine(block, index) && --lines == 0) return CursorAt(from + index);
    }
    to = from;
  }
  return CursorAt(0);
}

api::LogText RotatedLog::Read(const std::string& cursor) const {
  const std::optional<std::size_t> place = PositionOf(cursor);
  const std::size_t from = place.value_or(0);
  std::string text = Slice(from, std::min(size_, from + kMaxReadBytes));
  const bool more = text.size() == kMaxReadBytes && from + text.size() < size_;
  if (const auto newline = text.rfind('\n'); more && newline != std::string::npos) {
    text.resize(newline + 1);
  }
  const std::size_t to = from + text.size();
  return {.text = std::move(text),
          .cursor = CursorAt(to),
          .more = more,
          .gap = !place && !cursor.empty()};
}

void RotatedLog::ReadBackwards(const std::function<bool(const std::string&)>& take) const {
  for (std::size_t to = size_; to > 0;) {
    const std::size_t from = to - std::min(to, kPieceBytes);
    std::string piece = Slice(from, to);
    // Its first line may have begun before it.
    const std::size_t second_line = piece.find('\n') + 1;
    const std::size_t skipped = from > 0 && second_line < piece.size() ? second_line : 0;
    if (!take(piece.erase(0, skipped))) return;
    to = from + skipped;
  }
}

std::string RotatedLog::CursorAt(std::size_t position) const {
  std::string cursor;
  for (const Part& part : parts_) {
    if (part.start <= position) cursor = fmt::format("{}-{}", part.name, position - part.start);
  }
  return cursor;
}

std::optional<std::size_t> RotatedLog::PositionOf(const std::string& cursor) const {
  std::string name;
  std::size_t offset = 0;
  std::istringstream fields(cursor);
  std::getline(fields, name, '-') >> offset;
  for (const Part& part : parts_) {
    if (part.name == name && offset <= part.size) return part.start + offset;
  }
  return std::nullopt;
}

std::string RotatedLog::Slice(std::size_t from, std::size_t to) const {
  std::string text;
  for (const Part& part : parts_) {
    const std::size_t first = std::max(from, part.start);
    const std::size_t last = std::min(to, part.start + part.size);
    if (first >= last) continue;
    std::string piece(last - first, '\0');
    const auto offset = static_cast<off_t>(first - part.start);
    const ssize_t size = ::pread(part.file.get(), piece.data(), piece.size(), offset);
    if (size < 0) ThrowErrno("cannot read a log");
    text.append(piece, 0, size);
  }
  return text;
}

std::vector<api::LogInfo> ListLogs(const protocol::Layout& layout, const LogQuery& query) {
  std::vector<api::LogInfo> logs;
  std::map<ClusterId, double> first_starts;
  for (const auto& entry : fs::directory_iterator(layout.ReplicaLogs())) {
    if (entry.path().extension() != ".json") continue;
    std::optional<api::LogInfo> log = ReadLabel(entry.path());
    if (!log || !query.Wants(*log)) continue;
    AddEnding(layout.ReplicaLogs() / log->replica_id, *log);
    double& first = first_starts.try_emplace(log->cluster, log->started_time_s).first->second;
    first = std::min(first, log->started_time_s);
    logs.push_back(*std::move(log));
  }
  std::ranges::sort(logs, {}, [&](const api::LogInfo& log) {
    return std::tie(first_starts.at(log.cluster), log.cluster, log.epoch, log.rank, log.replica_id);
  });
  const api::LogInfo access{.replica_id = std::string(kAccessLogName),
                            .kind = "access",
                            .end = OpenAccessLog(layout).End()};
  if (query.Wants(access)) logs.push_back(access);
  return logs;
}

RotatedLog OpenReplicaLog(const protocol::Layout& layout, const std::string& replica) {
  if (!IsReplicaId(replica) || !fs::exists(layout.ReplicaLogs() / (replica + ".json"))) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("there is no log of replica '{}'", replica));
  }
  return RotatedLog(layout.ReplicaLogs() / (replica + ".log"));
}

RotatedLog OpenAccessLog(const protocol::Layout& layout) {
  return RotatedLog(layout.Logs() / "access.log");
}

api::LogText ReadLog(const protocol::Layout& layout, const std::string& name,
                     const LogQuery& query) {
  const bool is_access = name == kAccessLogName;
  RotatedLog log = is_access ? OpenAccessLog(layout) : OpenReplicaLog(layout, name);
  if (query.whole_lines) log.DropUnfinishedLine();
  return query.Sift(log.Read(query.tail ? log.Tail(*query.tail) : query.cursor),
                    is_access ? LogFormat::kAccess : LogFormat::kReplica);
}

std::vector<fs::path> ClusterLogFolders(const protocol::Layout& layout) {
  std::error_code none_yet;
  return {fs::directory_iterator(layout.ClusterLogs(), none_yet), {}};
}

void PruneClusterLogs(const protocol::Layout& layout, const Fleet& fleet) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> deleted;
  for (const fs::path& folder : ClusterLogFolders(layout)) {
    if (fleet.Find(folder.filename().string()) != nullptr) continue;
    deleted.emplace_back(fs::last_write_time(folder / "controller.log", ignored), folder);
  }
  std::ranges::sort(deleted, std::greater{});
  for (std::size_t index = kDeletedClusterLogsKept; index < deleted.size(); ++index) {
    fs::remove_all(deleted[index].second, ignored);
  }
}

}  // namespace muster::service
