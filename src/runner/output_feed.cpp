#include "runner/output_feed.h"

#include <algorithm>
#include <bit>

namespace muster::runner {
namespace {

// How many bytes at the end start a UTF-8 character and do not finish it.
std::size_t UnfinishedBytes(std::string_view text) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(text.size(), 3); ++back) {
    const std::size_t length =
        std::countl_one(static_cast<unsigned char>(text[text.size() - back]));
    if (length != 1) return length > back ? back : 0;
  }
  return 0;
}

}  // namespace

void OutputFeed::Add(std::string_view bytes) {
  total_ += std::ssize(bytes);
  pending_ += bytes;
  pending_.erase(0, pending_.size() - std::min(pending_.size(), kMaxPieceBytes));
}

std::optional<protocol::Printed> OutputFeed::Take(bool last) {
  const std::size_t size = pending_.size() - (last ? 0 : UnfinishedBytes(pending_));
  if (size == 0) return std::nullopt;
  protocol::Printed piece{.from = total_ - std::ssize(pending_), .text = pending_.substr(0, size)};
  piece.to = piece.from + std::ssize(piece.text);
  pending_.erase(0, size);
  return piece;
}

}  // namespace muster::runner
