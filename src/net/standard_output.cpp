#include "net/standard_output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstddef>

namespace muster::net {

StandardOutput::StandardOutput(Loop& loop) : retry_(loop) {
  ::fcntl(STDOUT_FILENO, F_SETFL, ::fcntl(STDOUT_FILENO, F_GETFL) | O_NONBLOCK);
}

StandardOutput::~StandardOutput() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (!unwritten_.empty() && std::chrono::steady_clock::now() < deadline) {
    pollfd writable{.fd = STDOUT_FILENO, .events = POLLOUT};
    ::poll(&writable, 1, /*timeout=*/50);
    Flush();
  }
}

void StandardOutput::Write(std::string_view bytes) {
  constexpr std::size_t kMostUnwritten = std::size_t{4} << 20;
  if (unwritten_.size() < kMostUnwritten) {
    unwritten_ += bytes;
    dropping_ = false;
  } else if (!dropping_) {
    unwritten_ += "\nmuster: output is missing here, since the log was not read fast enough\n";
    dropping_ = true;
  }
  Flush();
}

void StandardOutput::Flush() {
  const ssize_t size = ::write(STDOUT_FILENO, unwritten_.data(), unwritten_.size());
  if (size >= 0) {
    unwritten_.erase(0, size);
  } else if (errno != EAGAIN && errno != EINTR) {
    unwritten_.clear();
  }
  if (!unwritten_.empty() && !retry_.pending()) retry_.After(Duration(5), [this] { Flush(); });
}

}  // namespace muster::net
