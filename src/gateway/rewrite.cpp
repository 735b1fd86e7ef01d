#include "gateway/rewrite.h"

#include <algorithm>

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

#include "gateway/buffer.h"

namespace muster::gateway {
namespace {

constexpr std::string_view kWebSocketUpgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n";

std::string_view View(const fmt::format_int& number) { return {number.data(), number.size()}; }

// A header that Connection names belongs to that one connection.
bool IsNominated(const Head& head, const Head::Header& header) {
  return std::ranges::any_of(head.headers(), [&](const Head::Header& other) {
    return other.field == Field::kConnection && ListContains(head.Value(other), head.Name(header));
  });
}

void AppendEndToEndHeaders(const Head& head, std::string& out) {
  const int lists = head.Count(Field::kConnection);
  const bool nominates =
      lists > 1 || (lists == 1 && !EqualsIgnoringCase(head.Find(Field::kConnection), "keep-alive"));
  for (const Head::Header& header : head.headers()) {
    const bool passes = header.field == Field::kOther || header.field == Field::kDate;
    if (passes && !(nominates && IsNominated(head, header))) out += head.Line(header);
  }
}

void AppendFraming(Coding coding, std::optional<std::uint64_t> length, std::string& out) {
  if (coding == Coding::kChunked) {
    out += "Transfer-Encoding: chunked\r\n";
  } else if (length) {
    Append(out, "Content-Length: ", View(fmt::format_int(*length)), "\r\n");
  }
}

std::string_view HostOf(const Head& request, const Target& target) {
  if (!target.authority.empty()) return target.authority;
  const std::string_view host = request.Find(Field::kHost);
  return host.empty() ? "localhost" : host;
}

void AppendForwardedHeaders(const Head& request, const Forwarding& forwarding, std::string& out) {
  out += "X-Forwarded-For: ";
  for (const Head::Header& header : request.headers()) {
    if (header.field == Field::kForwardedFor && header.value_size > 0) {
      Append(out, request.Value(header), ", ");
    }
  }
  std::string_view scheme = request.Find(Field::kForwardedProto);
  if (scheme.empty()) scheme = forwarding.secure ? "https" : "http";
  Append(out, forwarding.client_address, "\r\nX-Forwarded-Proto: ", scheme, "\r\n");

  const RouteMatch& match = forwarding.match;
  if (const std::string_view root = forwarding.target.root;
      !root.empty() || !match.prefix.empty()) {
    Append(out, "X-Forwarded-Prefix: ", root, match.prefix, "\r\n");
  }
  if (match.rest.empty()) out += "X-Muster-Bare-Prefix: 1\r\n";
}

}  // namespace

std::optional<Target> SplitTarget(std::string_view target) {
  Target parts;
  if (!target.starts_with('/')) {
    const std::string_view scheme = target.substr(0, target.find("://"));
    const bool is_http = EqualsIgnoringCase(scheme, "http") || EqualsIgnoringCase(scheme, "https");
    if (!is_http || scheme == target) return std::nullopt;
    target.remove_prefix(scheme.size() + 3);
    parts.authority = target.substr(0, target.find_first_of("/?"));
    if (parts.authority.empty() || !IsHost(parts.authority)) return std::nullopt;
    target.remove_prefix(parts.authority.size());
  }
  parts.path = target.substr(0, target.find('?'));
  parts.query = target.substr(parts.path.size());
  if (parts.path.empty()) parts.path = "/";
  return parts;
}

std::string RewriteRequest(const Head& request, const Forwarding& forwarding) {
  constexpr std::size_t kRoomForOurHeaders = 256;
  std::string out;
  out.reserve(request.target.size() + request.header_bytes() + kRoomForOurHeaders);
  const std::string_view path = forwarding.match.rest.empty() ? "/" : forwarding.match.rest;
  Append(out, request.method, " ", path, forwarding.target.query,
         " HTTP/1.1\r\nHost: ", HostOf(request, forwarding.target), "\r\n");
  AppendEndToEndHeaders(request, out);
  AppendForwardedHeaders(request, forwarding, out);
  Append(out, "X-Request-ID: ", forwarding.request_id, "\r\n", forwarding.own_headers);
  if (request.websocket) out += kWebSocketUpgrade;
  AppendFraming(request.chunked ? Coding::kChunked : Coding::kPlain, request.content_length, out);
  return out;
}

void RewriteReply(const Head& reply, const Relaying& relaying, std::string& out) {
  Append(out, "HTTP/1.1 ", View(fmt::format_int(reply.status)), " ", reply.reason, "\r\n");
  AppendEndToEndHeaders(reply, out);
  if (reply.status == 101) {
    Append(out, kWebSocketUpgrade, "X-Request-ID: ", relaying.request_id, "\r\n");
  } else if (reply.status >= 200) {
    if (reply.Count(Field::kDate) == 0) Append(out, "Date: ", relaying.date, "\r\n");
    Append(out, "X-Request-ID: ", relaying.request_id, "\r\n");
    if (reply.status != 204) AppendFraming(relaying.coding, reply.content_length, out);
    if (relaying.persistence == Persistence::kKeepAlive) out += "Connection: keep-alive\r\n";
    if (relaying.persistence == Persistence::kClose) out += "Connection: close\r\n";
  }
  out += "\r\n";
}

std::string FormatSeconds(Duration duration) {
  const bool whole = duration.count() % 1000 == 0;
  return fmt::format("{}{}", ToSeconds(duration), whole ? ".0" : "");
}

LocalReply ShedReply(std::string_view reason, const spec::Backpressure& backpressure) {
  LocalReply reply{.status = backpressure.status_code, .body = std::string(reason)};
  if (backpressure.retry_after_s) {
    reply.headers.emplace_back("Retry-After", std::to_string(*backpressure.retry_after_s));
  }
  return reply;
}

Head HeadOf(const LocalReply& reply) {
  namespace http = boost::beast::http;
  Head head;
  head.status = reply.status;
  Append(head.reason, http::obsolete_reason(http::int_to_status(reply.status)));
  head.content_length = reply.body.size();
  head.Add("Content-Type", reply.content_type);
  // The text may quote the request, so no browser may take it for a page.
  head.Add("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : reply.headers) head.Add(name, value);
  return head;
}

}  // namespace muster::gateway
