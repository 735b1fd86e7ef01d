// The start line and headers of an HTTP/1 message.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster::gateway {

// The headers that the gateway acts on.
enum class Field : std::uint8_t {
  kOther,
  kConnection,
  kContentLength,
  kDate,
  kExpect,
  kForwardedFor,
  kForwardedProto,
  kHopByHop,  // Concerns one connection, and needs no action.
  kHost,
  kRefused,
  kRequestId,
  kReserved,  // Only Muster may set it.
  kTransferEncoding,
  kUpgrade,
};

[[nodiscard]] bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// Whether a comma-separated header value holds `token`, in any case.
[[nodiscard]] bool ListContains(std::string_view list, std::string_view token);

// Whether it has only the characters of a URL's host and port.
[[nodiscard]] bool IsHost(std::string_view text);

class Head {
 public:
  struct Header {
    Field field = Field::kOther;
    std::uint32_t offset = 0;
    std::uint32_t name_size = 0;
    std::uint32_t value_size = 0;
  };

  void Add(std::string_view name, std::string_view value);

  // Keeps the memory for the next message, unless it is a lot.
  void Clear();

  [[nodiscard]] const std::vector<Header>& headers() const { return headers_; }
  [[nodiscard]] std::string_view Name(const Header& header) const;
  [[nodiscard]] std::string_view Value(const Header& header) const;
  // "Name: value\r\n".
  [[nodiscard]] std::string_view Line(const Header& header) const;

  // The first value, or empty.
  [[nodiscard]] std::string_view Find(Field field) const;
  // The first value of a header of any name, in any case.
  [[nodiscard]] std::optional<std::string_view> FindNamed(std::string_view name) const;
  [[nodiscard]] int Count(Field field) const;
  [[nodiscard]] std::size_t header_bytes() const { return lines_.size(); }

  std::string method;
  std::string target;
  int status = 0;
  std::string reason;
  bool http11 = true;  // Otherwise HTTP/1.0.
  bool keep_alive = false;
  bool chunked = false;
  bool websocket = false;  // It is a well-formed request to open one.
  std::optional<std::uint64_t> content_length;

 private:
  std::string lines_;
  std::vector<Header> headers_;
};

}  // namespace muster::gateway
