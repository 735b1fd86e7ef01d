#include "gateway/grpc_wire.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>

#include <boost/endian/conversion.hpp>
#include <boost/url/encode.hpp>

#include "gateway/buffer.h"
#include "gateway/limits.h"

namespace muster::gateway {
namespace {

// A frame begins with a byte of flags and four of length.
constexpr std::size_t kFramePrefixBytes = 5;
constexpr unsigned char kTrailersFlag = 0x80;

// Clients refuse large trailers, and a message may quote the request.
constexpr std::size_t kLongestStatusMessage = 1024;

// It stays UTF-8, and HTTP/2 allows no space at either end of a value.
std::string Shortened(std::string_view message) {
  std::size_t size = std::min(message.size(), kLongestStatusMessage);
  while (size > 0 && size < message.size() && (message[size] & 0xc0) == 0x80) --size;
  std::string text(message.substr(0, size));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

GrpcStatus BadTrailers() { return {GrpcCode::kInternal, "The replica's trailers were not valid."}; }

}  // namespace

std::string_view ValueOf(const Metadata& metadata, std::string_view key) {
  const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
  return found == metadata.end() ? std::string_view() : found->second;
}

Metadata TrailersOf(const GrpcStatus& status) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '%'; };
  const std::string message = Shortened(status.message);
  Metadata trailers{{"grpc-status", std::to_string(static_cast<int>(status.code))}};
  if (!message.empty()) {
    trailers.emplace_back("grpc-message", boost::urls::encode(message, is_plain));
  }
  return trailers;
}

int GrpcCodeOf(const Metadata& trailers) {
  constexpr int kUnknown = 2;
  constexpr int kLast = 16;
  const std::string_view text = ValueOf(trailers, "grpc-status");
  int code = kUnknown;
  std::from_chars(text.data(), text.data() + text.size(), code);
  return code >= 0 && code <= kLast ? code : kUnknown;
}

int HttpStatusOf(const Metadata& trailers) {
  // By code, as google.rpc.Code documents them. A deadline is 408, as on the HTTP port.
  constexpr std::array kStatuses{200, 499, 500, 400, 408, 404, 409, 403, 429,
                                 400, 409, 400, 501, 500, 503, 500, 401};
  return kStatuses.at(GrpcCodeOf(trailers));
}

bool IsGrpcType(std::string_view content_type) {
  if (!content_type.starts_with(kGrpcType)) return false;
  const std::string_view rest = content_type.substr(kGrpcType.size());
  return rest.empty() || rest.starts_with('+') || rest.starts_with(';');
}

std::optional<Duration> ParseGrpcTimeout(std::string_view text) {
  constexpr std::string_view kUnits = "HMSmun";
  constexpr std::array kMilliseconds{3'600'000.0, 60'000.0, 1000.0, 1.0, 1e-3, 1e-6};
  constexpr Duration kLongest = std::chrono::hours(24 * 365);
  if (text.empty() || kUnits.find(text.back()) == std::string_view::npos) return std::nullopt;
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(&text.front(), &text.back(), count);
  if (error != std::errc() || end != &text.back()) return std::nullopt;
  const Duration timeout(std::llround(std::ceil(count * kMilliseconds.at(kUnits.find(*end)))));
  return std::min(timeout, kLongest);
}

std::string FrameOfStrings(const std::vector<std::string>& values) {
  constexpr char kFieldOneWithLength = 0x0a;
  std::string frame(kFramePrefixBytes, '\0');
  for (const std::string& value : values) {
    frame += kFieldOneWithLength;
    std::size_t size = value.size();
    for (; size >= 0x80; size >>= 7) frame += static_cast<char>(size | 0x80);
    frame += static_cast<char>(size);
    frame += value;
  }
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&frame[1]),
                               frame.size() - kFramePrefixBytes);
  return frame;
}

void GrpcReply::End(const GrpcStatus& status) {
  if (trailers() == nullptr) trailers_ = TrailersOf(status);
}

std::size_t GrpcReply::Take(std::span<char> out) {
  Scan();
  const std::size_t size = input_.copy(out.data(), std::min(out.size(), ready_));
  input_.erase(0, size);
  ready_ -= size;
  if (input_.empty()) Recycle(input_);
  return size;
}

bool GrpcReply::backlogged() {
  Scan();
  return ready_ >= kBacklogBytes;
}

const Metadata* GrpcReply::trailers() {
  Scan();
  return trailers_ ? &*trailers_ : nullptr;
}

void GrpcReply::Scan() {
  while (!trailers_) {
    const std::size_t come = std::min(unseen_, input_.size() - ready_);
    ready_ += come;
    unseen_ -= come;
    const std::string_view rest = std::string_view(input_).substr(ready_);
    if (rest.size() < kFramePrefixBytes) return;
    const auto* prefix = reinterpret_cast<const unsigned char*>(rest.data());
    const std::size_t size = boost::endian::load_big_u32(prefix + 1);
    if ((prefix[0] & kTrailersFlag) == 0) {
      unseen_ = kFramePrefixBytes + size;
    } else if (size > kMaxHeadBytes) {
      trailers_ = TrailersOf(BadTrailers());
    } else if (rest.size() >= kFramePrefixBytes + size) {
      ReadTrailers(rest.substr(kFramePrefixBytes, size));
    } else {
      return;
    }
  }
  input_.resize(ready_);
}

void GrpcReply::ReadTrailers(std::string_view lines) {
  Metadata& trailers = trailers_.emplace();
  for (std::size_t end = 0; (end = lines.find("\r\n")) != std::string_view::npos;) {
    const std::string_view line = lines.substr(0, end);
    const std::size_t split = line.find(": ");
    if (split == std::string_view::npos) break;
    trailers.emplace_back(line.substr(0, split), line.substr(split + 2));
    lines.remove_prefix(end + 2);
  }
  if (!lines.empty() || ValueOf(trailers, "grpc-status").empty()) {
    trailers = TrailersOf(BadTrailers());
  }
}

}  // namespace muster::gateway
