// gRPC's statuses, metadata and framing, apart from HTTP/2.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"

namespace muster::gateway {

using Metadata = std::vector<std::pair<std::string, std::string>>;

inline constexpr std::string_view kGrpcType = "application/grpc";

// Those that the gateway gives of its own accord.
enum class GrpcCode {
  kOk = 0,
  kCancelled = 1,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kResourceExhausted = 8,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
};

struct GrpcStatus {
  GrpcCode code = GrpcCode::kOk;
  std::string message;
};

// The first value, or empty.
[[nodiscard]] std::string_view ValueOf(const Metadata& metadata, std::string_view key);

[[nodiscard]] Metadata TrailersOf(const GrpcStatus& status);

// UNKNOWN, if they have none of gRPC's own.
[[nodiscard]] int GrpcCodeOf(const Metadata& trailers);

// The HTTP status that a call with these trailers is logged and counted as.
[[nodiscard]] int HttpStatusOf(const Metadata& trailers);

// With any encoding of messages, but not gRPC-Web.
[[nodiscard]] bool IsGrpcType(std::string_view content_type);

// The value of `grpc-timeout`, rounded up, and at most a year. Empty if it is malformed.
[[nodiscard]] std::optional<Duration> ParseGrpcTimeout(std::string_view text);

// A whole frame, whose message has these values in its field 1.
[[nodiscard]] std::string FrameOfStrings(const std::vector<std::string>& values);

// A replica's reply: frames of messages, which pass unread, and then one of trailers, as gRPC-Web
// has them. So no message is ever held whole.
class GrpcReply {
 public:
  // Append the reply's bytes here.
  std::string& input() { return input_; }

  // Ends it with `status` after what has come, unless the trailers have come too.
  void End(const GrpcStatus& status);

  // Moves bytes of messages to `out`, and returns how many.
  std::size_t Take(std::span<char> out);

  // Whether enough waits to be taken that no more should be read.
  [[nodiscard]] bool backlogged();

  // Null until it has ended.
  [[nodiscard]] const Metadata* trailers();
  // Whether only the trailers are left to send.
  [[nodiscard]] bool drained() { return trailers() != nullptr && ready_ == 0; }

 private:
  void Scan();
  void ReadTrailers(std::string_view lines);

  std::string input_;
  std::size_t ready_ = 0;   // At the start of the input, and known to belong to messages.
  std::size_t unseen_ = 0;  // Of the last frame that has begun.
  std::optional<Metadata> trailers_;
};

}  // namespace muster::gateway
