// The gateway's reading and rewriting of HTTP. The input is taken as requests, and as replies.

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>

#include "gateway/parser.h"
#include "gateway/rewrite.h"
#include "targets.h"

namespace muster::fuzz {
namespace {

using gateway::Coding;
using gateway::Head;

struct HttpMessage {
  Head head;
  std::string body;
};

// The whole messages before the first fault, with their bodies in `coding`.
template <bool kIsRequest>
std::vector<HttpMessage> ReadAll(std::string_view input, std::size_t piece_size, Coding coding) {
  std::vector<HttpMessage> messages;
  gateway::Parser<kIsRequest> parser;
  std::string unused;
  std::string body;
  for (const std::string_view piece : Cut(input, piece_size)) {
    unused += piece;
    while (!unused.empty()) {
      const std::size_t used =
          parser.head_done() ? parser.ReadBody(unused, body, coding) : parser.ReadHead(unused);
      if (parser.fault()) return messages;
      Require(used <= unused.size(), "a parser uses only what it was given");
      unused.erase(0, used);
      if (parser.done()) {
        messages.push_back({parser.head(), std::exchange(body, {})});
        parser.Reset();
      } else if (used == 0) {
        break;
      }
    }
  }
  return messages;
}

// Empty if the gateway would refuse its target.
std::string HeadToPassOn(const Head& head, bool is_request) {
  std::string out;
  if (!is_request) {
    const Coding coding = head.chunked ? Coding::kChunked : Coding::kPlain;
    gateway::RewriteReply(head, {.request_id = "id", .date = "now", .coding = coding}, out);
  } else if (const auto target = gateway::SplitTarget(head.target)) {
    out = gateway::RewriteRequest(head, {.target = *target,
                                         .match = {.rest = target->path},
                                         .client_address = "client",
                                         .request_id = "id"}) +
          "\r\n";
  }
  return out;
}

// A second reader, which shares no code with the gateway's. It takes only what every server would
// read alike.
class StrictReader {
 public:
  explicit StrictReader(std::string_view bytes) : rest_(bytes), first_line_(Line()) {
    for (std::string_view line = Line(); !line.empty(); line = Line()) {
      const std::string name(line.substr(0, line.find(": ")));
      Require(!name.empty() && name != line && name.find_first_of(" \t:") == std::string::npos,
              "a header has a plain name");
      headers_.emplace(boost::to_lower_copy(name), line.substr(name.size() + 2));
    }
  }

  [[nodiscard]] std::string_view first_line() const { return first_line_; }
  [[nodiscard]] const std::multimap<std::string, std::string>& headers() const { return headers_; }

  std::string Body() {
    Require(headers_.count("content-length") + headers_.count("transfer-encoding") <= 1,
            "a message is framed in one way");
    std::string body;
    if (const auto length = headers_.find("content-length"); length != headers_.end()) {
      body = Take(std::stoull(length->second));
    } else if (headers_.contains("transfer-encoding")) {
      for (std::size_t size = 1; size > 0;) {
        size = std::stoull(std::string(Line()), nullptr, 16);
        body += Take(size);
        Require(Line().empty(), "a chunk is as long as it says");
      }
    }
    Require(rest_.empty(), "nothing is smuggled behind a message");
    return body;
  }

 private:
  std::string_view Take(std::size_t size) {
    Require(size <= rest_.size(), "a message is whole");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view Line() {
    const std::string_view line = Take(rest_.find("\r\n"));
    Take(2);
    Require(line.find_first_of(std::string_view("\r\n\0", 3)) == std::string_view::npos,
            "nothing else could end a line");
    return line;
  }

  std::string_view rest_;
  std::string_view first_line_;
  std::multimap<std::string, std::string> headers_;
};

void CheckRequestPassedOn(const StrictReader& reader) {
  Require(std::ranges::count(reader.first_line(), ' ') == 2, "a request line has three parts");
  Require(reader.headers().count("host") == 1, "a request has one Host");
  for (const auto& [name, value] : reader.headers()) {
    std::string dashed = name;
    std::ranges::replace(dashed, '_', '-');
    Require(!dashed.starts_with("x-muster-") && dashed != "x-forwarded-prefix",
            "a client cannot send what only Muster may");
  }
}

template <bool kIsRequest>
void CheckMessages(std::string_view input) {
  const auto messages = ReadAll<kIsRequest>(input, input.size(), Coding::kPlain);
  const auto same = [](const HttpMessage& a, const HttpMessage& b) {
    return a.body == b.body && a.head.keep_alive == b.head.keep_alive &&
           HeadToPassOn(a.head, kIsRequest) == HeadToPassOn(b.head, kIsRequest);
  };
  for (const std::size_t size : {std::size_t{1}, OddSize(input)}) {
    Require(std::ranges::equal(messages, ReadAll<kIsRequest>(input, size, Coding::kPlain), same),
            "bytes mean the same however they are cut");
  }

  const auto in_chunks = ReadAll<kIsRequest>(input, OddSize(input), Coding::kChunked);
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const auto& [head, body] = messages[i];
    const std::string passed_on = HeadToPassOn(head, kIsRequest);
    const bool has_no_body = head.status / 100 == 1 || head.status == 204 || head.status == 304;
    if (passed_on.empty() || has_no_body) continue;
    const std::string whole = passed_on + (head.chunked ? in_chunks.at(i).body : body);
    StrictReader reader(whole);
    Require(reader.Body() == body, "the next reader finds the same body");
    if (kIsRequest) CheckRequestPassedOn(reader);
  }
}

}  // namespace

void Http(std::string_view input) {
  CheckMessages<true>(input);
  CheckMessages<false>(input);
}

}  // namespace muster::fuzz
