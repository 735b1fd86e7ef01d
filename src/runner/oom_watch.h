// Whether the kernel has lately killed a process for want of memory. It says only how many it has
// killed, and not which, so the count is sampled and a rise is set beside a process's end.
#pragma once

#include <cstdint>
#include <filesystem>

#include "runner/lifecycle.h"

namespace muster::runner {

class OomWatch {
 public:
  // A kill counts as recent for one to two of these.
  static constexpr Duration kPeriod = std::chrono::seconds(5);

  // `root` has proc/ and sys/ in it.
  explicit OomWatch(std::filesystem::path root = "/") : root_(std::move(root)) {}

  // Call it at the launch, and then once a period.
  void Sample();

  // Requires: the user's processes are gone.
  [[nodiscard]] OomKill Recent() const;

 private:
  struct Reading {
    std::filesystem::path counter;  // Empty if the kernel keeps none.
    std::int64_t kills = 0;
  };

  [[nodiscard]] Reading Read() const;

  std::filesystem::path root_;
  Reading older_;
  Reading newer_;
};

}  // namespace muster::runner
