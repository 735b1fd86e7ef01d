// One line for each request, written in batches.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "net/loop.h"

namespace muster::gateway {

struct AccessRecord {
  std::string_view client;
  std::string_view request_id;
  std::string_view method;
  std::string_view path;
  int status = 0;
  std::uint64_t bytes = 0;  // Of the reply, with its head.
  std::chrono::microseconds took{};
  std::string_view app;
  std::string_view replica;
  bool cut = false;           // The reply began and did not end.
  std::string_view trace_id;  // Hexadecimal, or empty.
};

// Appends one line, whatever the texts hold. They are quoted, escaped and shortened.
void FormatAccess(Time time, const AccessRecord& record, std::string& out);

class AccessLog {
 public:
  // Takes whole lines.
  using Sink = std::function<void(std::string_view)>;

  // The file rotates, and is made by the first line.
  static Sink ToFile(const std::filesystem::path& path);

  AccessLog(net::Loop& loop, Sink sink) : loop_(loop), sink_(std::move(sink)), timer_(loop) {}
  ~AccessLog() { Flush(); }

  void Add(const AccessRecord& record);

 private:
  void Flush();

  net::Loop& loop_;
  Sink sink_;
  net::Timer timer_;
  std::string batch_;
};

}  // namespace muster::gateway
