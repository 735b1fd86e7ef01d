#include "gateway/parser.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <fmt/compile.h>

#include "gateway/buffer.h"
#include "gateway/limits.h"

namespace muster::gateway {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

Fault Malformed(std::string_view cause) {
  return {.reason = fmt::format("Malformed HTTP: {}.", cause)};
}

Fault HeadTooLarge(bool in_first_line) {
  return {.status = in_first_line ? 414 : 431,
          .reason = fmt::format("The first line and headers exceed {} bytes or {} headers.",
                                kMaxHeadBytes, kMaxHeaders)};
}

// Whatever two parsers might frame differently is refused, though Beast would take it.
std::optional<Fault> CheckFraming(const Head& head) {
  if (head.Count(Field::kTransferEncoding) == 0) return std::nullopt;
  if (head.Count(Field::kContentLength) > 0) {
    return Malformed("both Content-Length and Transfer-Encoding");
  }
  if (head.Count(Field::kTransferEncoding) > 1 ||
      !EqualsIgnoringCase(head.Find(Field::kTransferEncoding), "chunked")) {
    return Malformed("the only Transfer-Encoding supported is chunked");
  }
  return std::nullopt;
}

// Each header's name is looked for in these lists, so long ones would cost far more than they
// weigh.
bool NominatesTooMuch(const Head& head) {
  constexpr std::size_t kMaxConnectionBytes = 1024;
  std::size_t bytes = 0;
  for (const Head::Header& header : head.headers()) {
    if (header.field == Field::kConnection) bytes += header.value_size;
  }
  return bytes > kMaxConnectionBytes;
}

std::optional<Fault> CheckRequest(const Head& head) {
  if (NominatesTooMuch(head)) return Fault{.status = 431, .reason = "Connection is too long."};
  if (head.Count(Field::kContentLength) > 1 ||
      head.Find(Field::kContentLength).find(',') != std::string_view::npos) {
    return Malformed("more than one Content-Length");
  }
  const int hosts = head.Count(Field::kHost);
  if (hosts > 1 || (hosts == 0 && head.http11)) return Malformed("exactly one Host is required");
  if (!IsHost(head.Find(Field::kHost))) return Malformed("Host is not a host and port");
  if (!std::ranges::all_of(head.target, [](char c) { return c > ' ' && c <= '~'; })) {
    return Malformed("the target has a byte that must be percent-encoded");
  }
  if (!head.http11 && head.Count(Field::kTransferEncoding) > 0) {
    return Malformed("Transfer-Encoding in HTTP/1.0");
  }
  return CheckFraming(head);
}

// Other upgrades, such as h2c, are offers that a server is free to pass over.
bool AsksForWebSocket(const Head& head) {
  const auto names_it = [&](const Head::Header& header) {
    return header.field == Field::kUpgrade && ListContains(head.Value(header), "websocket");
  };
  return head.method == "GET" && head.http11 && std::ranges::any_of(head.headers(), names_it);
}

std::optional<Fault> CheckReply(const Head& head) {
  if (head.status < 100) return Malformed("unexpected status");
  return CheckFraming(head);
}

}  // namespace

template <bool kIsRequest>
class Parser<kIsRequest>::Grammar final : public http::basic_parser<kIsRequest> {
 public:
  explicit Grammar(Head& head) : head_(head) {
    this->header_limit(kMaxHeadBytes);
    this->body_limit(boost::none);
  }

  void WriteTo(std::string& out, Coding coding) {
    out_ = &out;
    coding_ = coding;
  }

  std::size_t Put(std::string_view bytes, error_code& error) {
    input_ = bytes;
    const std::size_t used = this->put(boost::asio::buffer(bytes.data(), bytes.size()), error);
    if (error == http::error::need_more) error = {};
    return used;
  }

  // Beast counts only what it is given, so it gets as many bytes that mean nothing.
  void PassOver(std::size_t size) {
    static constexpr std::array<char, 4096> kFiller{};
    out_ = nullptr;
    for (error_code error; size > 0;) {
      size -= Put({kFiller.data(), std::min(size, kFiller.size())}, error);
    }
  }

  // Some servers leave out the space that Beast wants before an empty reason.
  std::size_t PutHead(std::string_view bytes, error_code& error) {
    constexpr std::size_t kStatusEnd = std::string_view("HTTP/1.1 200").size();
    const bool lacks_space =
        !kIsRequest && head_.status == 0 && bytes.size() > kStatusEnd && bytes[kStatusEnd] == '\r';
    if (!lacks_space) return Put(bytes, error);
    const std::string mended = std::string(bytes).insert(kStatusEnd, " ");
    const std::size_t used = Put(mended, error);
    return used > 0 ? used - 1 : 0;
  }

 private:
  void on_request_impl(http::verb, Text method, Text target, int version, error_code&) override {
    Append(head_.method, method);
    Append(head_.target, target);
    head_.http11 = version == 11;
  }

  void on_response_impl(int status, Text reason, int version, error_code&) override {
    head_.status = status;
    Append(head_.reason, reason);
    head_.http11 = version == 11;
  }

  void on_field_impl(http::field, Text name, Text value, error_code& error) override {
    if (this->is_header_done()) return;  // A trailer.
    if (head_.headers().size() == kMaxHeaders) {
      error = http::error::header_limit;
    } else if (kIsRequest && WasFolded(value)) {
      error = http::error::bad_obs_fold;
    } else {
      head_.Add(name, value);
    }
  }

  std::size_t on_body_impl(Text bytes, error_code&) override {
    if (bytes.empty() || out_ == nullptr) return bytes.size();
    if (coding_ == Coding::kChunked) {
      fmt::format_to(std::back_inserter(*out_), FMT_COMPILE("{:x}\r\n"), bytes.size());
      Append(*out_, bytes, "\r\n");
    } else {
      Append(*out_, bytes);
    }
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_finish_impl(error_code&) override {
    if (coding_ == Coding::kChunked) Append(*out_, "0\r\n\r\n");
  }

  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}

  // Beast joins the lines of a folded value in a buffer of its own.
  [[nodiscard]] bool WasFolded(Text value) const {
    const std::less<> before;
    return before(value.data(), input_.data()) ||
           before(input_.data() + input_.size(), value.data());
  }

  Head& head_;
  std::string_view input_;
  std::string* out_ = nullptr;
  Coding coding_ = Coding::kPlain;
};

// A Beast parser reads one message, so each gets a new one in the same memory.
template <bool kIsRequest>
struct Parser<kIsRequest>::State {
  std::optional<Grammar> grammar;
};

template <bool kIsRequest>
Parser<kIsRequest>::Parser() : state_(std::make_unique<State>()) {
  Reset();
}

template <bool kIsRequest>
Parser<kIsRequest>::~Parser() = default;

template <bool kIsRequest>
void Parser<kIsRequest>::Reset() {
  state_->grammar.emplace(head_);
  head_.Clear();
  head_bytes_ = 0;
  head_done_ = done_ = tunnel_ = false;
  fault_.reset();
}

template <bool kIsRequest>
void Parser<kIsRequest>::ExpectNoBody() {
  state_->grammar->skip(true);
}

template <bool kIsRequest>
void Parser<kIsRequest>::BeginTunnel() {
  tunnel_ = true;
  done_ = false;
}

template <bool kIsRequest>
std::size_t Parser<kIsRequest>::ReadHead(std::string_view bytes) {
  Grammar& grammar = *state_->grammar;
  // Some clients end a body with a line end that its length does not count.
  std::size_t used = 0;
  if (!grammar.got_some()) {
    while (bytes.substr(used).starts_with("\r\n")) used += 2;
  }
  error_code error;
  if (grammar.got_some() || bytes.substr(used) != "\r") {
    used += grammar.PutHead(bytes.substr(used), error);
  }
  const bool whole = !error && grammar.is_header_done();
  const std::size_t seen = head_bytes_ + (whole || error ? used : bytes.size());
  head_bytes_ += used;

  if (error == http::error::header_limit || seen > kMaxHeadBytes) {
    fault_ = HeadTooLarge(head_.target.empty());
  } else if (error) {
    fault_ = Malformed(error.message());
  } else if (whole) {
    // HTTP/1.0 has no chunks, so nothing is trusted to follow them.
    head_.keep_alive = grammar.keep_alive() && (head_.http11 || !grammar.chunked());
    head_.chunked = grammar.chunked();
    if (const auto length = grammar.content_length()) head_.content_length = *length;
    fault_ = kIsRequest ? CheckRequest(head_) : CheckReply(head_);
    head_done_ = !fault_;
    done_ = head_done_ && grammar.is_done();
    head_.websocket = done_ && grammar.upgrade() && AsksForWebSocket(head_);
  }
  return used;
}

template <bool kIsRequest>
std::size_t Parser<kIsRequest>::ReadBody(std::string_view bytes, std::string& out, Coding coding) {
  if (done_ || bytes.empty()) return 0;
  if (tunnel_) {
    out += bytes;
    return bytes.size();
  }
  Grammar& grammar = *state_->grammar;
  grammar.WriteTo(out, coding);
  grammar.eager(true);
  error_code error;
  const std::size_t used = grammar.Put(bytes, error);
  done_ = !error && grammar.is_done();
  if (error) {
    fault_ = Malformed(error.message());
  } else if (!done_ && bytes.size() - used > kMaxHeadBytes) {
    fault_ = Malformed("a chunk's size line, or the trailers, are too long");
  }
  return used;
}

template <bool kIsRequest>
std::uint64_t Parser<kIsRequest>::body_left() const {
  if (!head_done_ || done_ || tunnel_ || fault_) return 0;
  return state_->grammar->content_length_remaining().value_or(0);
}

template <bool kIsRequest>
void Parser<kIsRequest>::PassOver(std::size_t size) {
  state_->grammar->PassOver(size);
}

template <bool kIsRequest>
void Parser<kIsRequest>::ReadEnd(std::string& out, Coding coding) {
  Grammar& grammar = *state_->grammar;
  grammar.WriteTo(out, coding);
  error_code error;
  if (!tunnel_) grammar.put_eof(error);
  done_ = !error;
  if (error) fault_ = Malformed(error.message());
}

template class Parser<true>;
template class Parser<false>;

}  // namespace muster::gateway
