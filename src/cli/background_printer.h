// Prints from a thread of its own, so that a closed, full or paused output never stalls the caller.
#pragma once

#include <memory>
#include <string>

namespace muster::cli {

class BackgroundPrinter {
 public:
  BackgroundPrinter();
  BackgroundPrinter(const BackgroundPrinter&) = delete;

  // Gives what waits two seconds to be written.
  ~BackgroundPrinter();

  // Drops `text` if 1 MiB waits already.
  void Print(int fd, std::string text);

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;
};

}  // namespace muster::cli
