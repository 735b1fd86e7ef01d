#include "runner/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "protocol/log_files.h"

namespace muster::runner {
namespace {

// Still fits a report if every byte is invalid UTF-8 and is replaced by three.
constexpr std::size_t kTailBytes = 4096;
constexpr std::size_t kBlockBytes = 16384;
constexpr std::size_t kLargestPipeBytes = std::size_t{1} << 20;

}  // namespace

ReplicaLog::ReplicaLog(const fs::path& folder, const protocol::LogLabel& label)
    : stem_(folder / protocol::LogNameOf(label.identity)), label_text_(protocol::Encode(label)) {
  Open();
}

void ReplicaLog::Append(std::string_view bytes) {
  if (size_ + bytes.size() > kMaxBytes) {
    std::error_code ignored;
    fs::rename(stem_.string() + ".log", stem_.string() + ".1.log", ignored);
    file_.Reset();
    size_ = 0;
  }
  if (!file_ && !Open()) return;
  const ssize_t written = TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), bytes.size()));
  if (written > 0) size_ += written;
}

void ReplicaLog::End(const protocol::LogExit& exit) const { protocol::WriteLogExit(stem_, exit); }

bool ReplicaLog::Open() {
  if (!label_) {
    const fs::path label = stem_.string() + ".json";
    std::error_code ignored;
    fs::create_directories(stem_.parent_path(), ignored);
    try {
      ReplaceFile(label, label_text_, Survives::kProcessCrash);
    } catch (const Error&) {
      return false;  // A log with no label would never be found, or pruned.
    }
    label_.Reset(::open(label.c_str(), O_RDONLY | O_CLOEXEC));
    // The engine may have come between, and have taken us for dead.
    ::flock(label_.get(), LOCK_SH);
    ::fchmod(label_.get(), S_IRUSR | S_IWUSR);
  }
  file_.Reset(::open((stem_.string() + ".log").c_str(),
                     O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  return static_cast<bool>(file_);
}

Output::Output(net::Loop& loop, const fs::path& folder, const protocol::LogLabel& label,
               Listener listener, Listener echo)
    : log_(folder, label), listener_(std::move(listener)), echo_(std::move(echo)) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) ThrowErrno("cannot make a pipe");
  read_end_.Reset(ends[0]);
  write_end_.Reset(ends[1]);
  ::fcntl(read_end_.get(), F_SETFL, O_NONBLOCK);
  watch_.emplace(loop, read_end_.get(), [this] { ReadSome(); });
}

std::string Output::Finish() {
  // Bounded, since a process outside the tree may have been handed the pipe.
  std::size_t blocks = kLargestPipeBytes / kBlockBytes;
  while (blocks > 0 && ReadSome()) --blocks;
  watch_.reset();

  const auto first_line_end = tail_.find('\n');
  const bool starts_mid_line = tail_.size() == kTailBytes && first_line_end < kTailBytes / 2;
  return starts_mid_line ? tail_.substr(first_line_end + 1) : tail_;
}

void Output::Note(std::string_view message) {
  const bool mid_line = !tail_.empty() && !tail_.ends_with('\n');
  Log(fmt::format("{}muster: {}\n", mid_line ? "\n" : "", message));
}

void Output::Log(std::string_view bytes) {
  log_.Append(bytes);
  if (echo_) echo_(bytes);
}

bool Output::ReadSome() {
  std::array<char, kBlockBytes> block;
  const ssize_t size = TEMP_FAILURE_RETRY(::read(read_end_.get(), block.data(), block.size()));
  if (size == 0) watch_.reset();
  if (size <= 0) return false;

  const std::string_view bytes(block.data(), size);
  Log(bytes);
  if (listener_) listener_(bytes);
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kTailBytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));
  return true;
}

}  // namespace muster::runner
