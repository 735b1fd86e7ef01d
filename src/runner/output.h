// Carries what the user process prints to its log.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "net/loop.h"
#include "protocol/runner.h"

namespace muster::runner {

// The files that Layout::ReplicaLogs describes. The label is locked for as long as this lives,
// which tells the engine not to prune them. Never throws: a full disk loses the bytes.
class ReplicaLog {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{10} << 20;

  ReplicaLog(const std::filesystem::path& folder, const protocol::LogLabel& label);

  void Append(std::string_view bytes);
  void End(const protocol::LogExit& exit) const;

 private:
  bool Open();

  std::filesystem::path stem_;
  std::string label_text_;
  Fd label_;
  Fd file_;
  std::size_t size_ = 0;
};

// A pipe, rather than the file itself, so that the process never sees the disk fail.
class Output {
 public:
  using Listener = std::function<void(std::string_view)>;

  // Unless it is empty, `listener` also gets what the process prints, and `echo` all of the log.
  Output(net::Loop& loop, const std::filesystem::path& folder, const protocol::LogLabel& label,
         Listener listener, Listener echo);

  [[nodiscard]] Fd TakeWriteEnd() { return std::move(write_end_); }

  // Reads what is left, and returns the last lines. Requires: the process tree is gone.
  [[nodiscard]] std::string Finish();

  // Adds a message of the runner's own.
  void Note(std::string_view message);

  void NoteExit(const protocol::LogExit& exit) const { log_.End(exit); }

 private:
  bool ReadSome();
  void Log(std::string_view bytes);

  ReplicaLog log_;
  Listener listener_;
  Listener echo_;
  Fd read_end_;
  Fd write_end_;
  std::optional<net::ReadWatch> watch_;
  std::string tail_;
};

}  // namespace muster::runner
