// Cuts a worker's output into the pieces that its reports carry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/runner.h"

namespace muster::runner {

class OutputFeed {
 public:
  // Of more than this between two pieces, only the end is kept.
  static constexpr std::size_t kMaxPieceBytes = std::size_t{64} << 10;

  void Add(std::string_view bytes);

  // What came since the last piece. A character that is cut short waits, unless this is the `last`.
  [[nodiscard]] std::optional<protocol::Printed> Take(bool last);

 private:
  std::int64_t total_ = 0;
  std::string pending_;
};

}  // namespace muster::runner
