// Reads HTTP/1 messages, one after another, from bytes that arrive in any pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/head.h"

namespace muster::gateway {

// What is wrong with a message, as its sender would be told.
struct Fault {
  int status = 400;
  std::string reason;
};

// How a body is written out. Chunk extensions and trailers are not.
enum class Coding { kPlain, kChunked };

// Each read returns how many bytes it used. Offer the rest again, with whatever came since.
template <bool kIsRequest>
class Parser {
 public:
  Parser();
  ~Parser();

  // Starts on the next message.
  void Reset();

  // The message answers a HEAD request. Requires: none of it was read.
  void ExpectNoBody();

  // The protocol has been switched: all that follows the head is a body that ends with the
  // connection.
  void BeginTunnel();

  // Requires: the head is not done, and there is no fault.
  std::size_t ReadHead(std::string_view bytes);

  // Appends to `out`. Requires: the head is done, and there is no fault.
  std::size_t ReadBody(std::string_view bytes, std::string& out, Coding coding);

  // What is still to come of a body with a stated length, and otherwise 0.
  [[nodiscard]] std::uint64_t body_left() const;
  // Counts bytes of that body which went by unread. Requires: fewer than are left, or none.
  void PassOver(std::size_t size);

  // The sender closed its connection, which ends a reply that has no stated length.
  // Requires: the head is done.
  void ReadEnd(std::string& out, Coding coding);

  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] bool head_done() const { return head_done_; }
  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] const std::optional<Fault>& fault() const { return fault_; }

 private:
  class Grammar;
  struct State;

  std::unique_ptr<State> state_;
  Head head_;
  std::size_t head_bytes_ = 0;
  bool head_done_ = false;
  bool done_ = false;
  bool tunnel_ = false;
  std::optional<Fault> fault_;
};

using RequestParser = Parser<true>;
using ReplyParser = Parser<false>;

}  // namespace muster::gateway
