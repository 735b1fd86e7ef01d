#include "operator/log_reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>

#include <fmt/core.h>

#include "operator/api_views.h"
#include "protocol/runner.h"
#include "service/refusal.h"

namespace muster::service {
namespace {

using EventsByTime = std::multimap<double, api::Event>;

constexpr std::size_t kBlockBytes = std::size_t{64} << 10;

bool IsReplicaId(const std::string& text) {
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  };
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, allowed);
}

std::string KindOf(protocol::Job job) {
  if (job == protocol::Job::kImport) return "import";
  if (job == protocol::Job::kDecide) return "policy";
  return job == protocol::Job::kServe ? "replica" : "worker";
}

std::vector<fs::path> ClusterLogFolders(const protocol::Layout& layout) {
  std::error_code none_yet;
  return {fs::directory_iterator(layout.ClusterLogs(), none_yet), {}};
}

void AddEvents(const fs::path& file, const ClusterId& cluster, std::size_t limit,
               EventsByTime& events) {
  const RotatedLog log(file);
  for (api::LogText piece{.cursor = log.Tail(limit), .more = true}; piece.more;) {
    piece = log.Read(piece.cursor);
    std::istringstream lines(piece.text);
    for (std::string line; std::getline(lines, line);) {
      try {
        api::Event event = ViewOf(protocol::Decode<protocol::Event>(line));
        event.cluster = cluster;
        events.insert({event.time, event});
      } catch (const Error&) {
        continue;  // Cut short by a crash or a full disk.
      }
    }
  }
}

}  // namespace

RotatedLog::RotatedLog(const fs::path& path) {
  // The newer first: if they rotate in between, both are the same file and nothing is skipped.
  Fd newer(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Fd older(::open(fs::path(path).replace_extension("1.log").c_str(), O_RDONLY | O_CLOEXEC));
  for (Fd* file : {&older, &newer}) {
    struct stat facts{};
    if (::fstat(file->get(), &facts) != 0) continue;
    if (!parts_.empty() && parts_.back().inode == facts.st_ino) continue;
    const auto size = static_cast<std::size_t>(facts.st_size);
    parts_.push_back(
        {.file = std::move(*file), .inode = facts.st_ino, .start = size_, .size = size});
    size_ += size;
  }
}

std::string RotatedLog::Tail(std::size_t lines) const {
  if (lines == 0 || size_ == 0) return End();
  // The last byte belongs to the last line, whether or not it is a newline.
  for (std::size_t to = size_ - 1; to > 0;) {
    const std::size_t from = to - std::min(to, kBlockBytes);
    const std::string block = Slice(from, to);
    for (std::size_t index = block.size(); index > 0; --index) {
      if (block[index - 1] == '\n' && --lines == 0) return CursorAt(from + index);
    }
    to = from;
  }
  return CursorAt(0);
}

api::LogText RotatedLog::Read(const std::string& cursor) const {
  const std::size_t from = PositionOf(cursor);
  std::string text = Slice(from, std::min(size_, from + kMaxReadBytes));
  const bool more = text.size() == kMaxReadBytes && from + text.size() < size_;
  if (const auto newline = text.rfind('\n'); more && newline != std::string::npos) {
    text.resize(newline + 1);
  }
  const std::size_t to = from + text.size();
  return {.text = std::move(text), .cursor = CursorAt(to), .more = more};
}

std::string RotatedLog::CursorAt(std::size_t position) const {
  std::string cursor;
  for (const Part& part : parts_) {
    if (part.start <= position) cursor = fmt::format("{}-{}", part.inode, position - part.start);
  }
  return cursor;
}

std::size_t RotatedLog::PositionOf(const std::string& cursor) const {
  std::uint64_t inode = 0;
  char dash = 0;
  std::size_t offset = 0;
  std::istringstream(cursor) >> inode >> dash >> offset;
  for (const Part& part : parts_) {
    if (part.inode == inode && offset <= part.size) return part.start + offset;
  }
  return 0;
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

std::vector<api::LogInfo> ListLogs(const protocol::Layout& layout) {
  std::vector<api::LogInfo> logs;
  std::map<ClusterId, Time> first_starts;
  for (const auto& entry : fs::directory_iterator(layout.ReplicaLogs())) {
    if (entry.path().extension() != ".json") continue;
    protocol::LogLabel label;
    try {
      label = protocol::Decode<protocol::LogLabel>(ReadFile(entry.path()));
    } catch (const Error&) {
      continue;  // Removed a moment ago, or cut short by a crash.
    }
    logs.push_back({.replica_id = entry.path().stem(),
                    .kind = KindOf(label.job),
                    .app = label.identity.app,
                    .deployment = label.deployment,
                    .rank = label.identity.rank,
                    .epoch = label.identity.epoch,
                    .end = RotatedLog(fs::path(entry.path()).replace_extension("log")).End(),
                    .cluster = label.cluster});
    Time& first = first_starts.try_emplace(label.cluster, label.started_at).first->second;
    first = std::min(first, label.started_at);
  }
  std::ranges::sort(logs, {}, [&](const api::LogInfo& log) {
    return std::tie(first_starts.at(log.cluster), log.cluster, log.epoch, log.replica_id);
  });
  return logs;
}

RotatedLog OpenReplicaLog(const protocol::Layout& layout, const std::string& replica) {
  if (!IsReplicaId(replica) || !fs::exists(layout.ReplicaLogs() / (replica + ".json"))) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("there is no log of replica '{}'", replica));
  }
  return RotatedLog(layout.ReplicaLogs() / (replica + ".log"));
}

std::vector<api::Event> ReadEvents(const protocol::Layout& layout, std::size_t limit) {
  EventsByTime events;
  AddEvents(layout.Events(), "", limit, events);
  for (const fs::path& folder : ClusterLogFolders(layout)) {
    AddEvents(folder / "events.log", folder.filename(), limit, events);
  }
  while (events.size() > limit) events.erase(events.begin());
  std::vector<api::Event> latest;
  latest.reserve(events.size());
  for (auto& [time, event] : events) latest.push_back(std::move(event));
  return latest;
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
