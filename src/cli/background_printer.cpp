#include "cli/background_printer.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/files.h"

namespace muster::cli {
namespace {

constexpr std::size_t kMaxWaitingBytes = std::size_t{1} << 20;
constexpr auto kLastPatience = std::chrono::seconds(2);

}  // namespace

struct BackgroundPrinter::Queue {
  void WriteUntilClosed() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closed || !pieces.empty(); });
      if (closed) return;
      const auto [fd, text] = std::move(pieces.front());
      pieces.pop_front();
      lock.unlock();
      try {
        WriteAll(fd, text, "the output");
      } catch (const Error&) {
        // No one is reading. The logs have the same news.
      }
      lock.lock();
      waiting_bytes -= text.size();
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<int, std::string>> pieces;
  std::size_t waiting_bytes = 0;  // With the piece that is being written.
  bool closed = false;
};

BackgroundPrinter::BackgroundPrinter() : queue_(std::make_shared<Queue>()) {
  // Detached, since a write may never return.
  std::thread(&Queue::WriteUntilClosed, queue_).detach();
}

BackgroundPrinter::~BackgroundPrinter() {
  std::unique_lock lock(queue_->mutex);
  queue_->changed.wait_for(lock, kLastPatience, [this] { return queue_->waiting_bytes == 0; });
  queue_->closed = true;
  queue_->changed.notify_all();
}

void BackgroundPrinter::Print(int fd, std::string text) {
  const std::scoped_lock lock(queue_->mutex);
  if (text.empty() || queue_->waiting_bytes > kMaxWaitingBytes) return;
  queue_->waiting_bytes += text.size();
  queue_->pieces.emplace_back(fd, std::move(text));
  queue_->changed.notify_all();
}

}  // namespace muster::cli
