#include "gateway/head.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gateway/buffer.h"

namespace muster::gateway {
namespace {

constexpr std::string_view kSeparator = ": ";
constexpr std::string_view kLineEnd = "\r\n";

constexpr auto kFields = std::to_array<std::pair<std::string_view, Field>>({
    {"connection", Field::kConnection},
    {"content-length", Field::kContentLength},
    {"date", Field::kDate},
    {"expect", Field::kExpect},
    {"host", Field::kHost},
    {"http2-settings", Field::kHopByHop},
    {"keep-alive", Field::kHopByHop},
    {"proxy-connection", Field::kHopByHop},
    {"te", Field::kHopByHop},
    {"trailer", Field::kHopByHop},
    {"transfer-encoding", Field::kTransferEncoding},
    {"upgrade", Field::kUpgrade},
    {"x-forwarded-for", Field::kForwardedFor},
    {"x-forwarded-proto", Field::kForwardedProto},
    {"x-muster-refused", Field::kRefused},
    {"x-request-id", Field::kRequestId},
});

// CGI and WSGI servers read "_" as "-", so those spellings are reserved too.
bool IsReserved(std::string_view name) {
  const auto spelled = [](std::string_view given, std::string_view reserved) {
    return std::ranges::equal(given, reserved, [](char actual, char wanted) {
      return wanted == '-' ? actual == '-' || actual == '_' : (actual | ' ') == wanted;
    });
  };
  constexpr std::string_view kOurs = "x-muster-";
  return spelled(name, "x-forwarded-prefix") || spelled(name.substr(0, kOurs.size()), kOurs);
}

Field FieldNamed(std::string_view name) {
  for (const auto& [known, field] : kFields) {
    if (EqualsIgnoringCase(name, known)) return field;
  }
  return IsReserved(name) ? Field::kReserved : Field::kOther;
}

}  // namespace

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

bool ListContains(std::string_view list, std::string_view token) {
  constexpr std::string_view kBetween = ", \t";
  for (std::size_t start = list.find_first_not_of(kBetween); start < list.size();) {
    const std::size_t end = list.find_first_of(kBetween, start);
    if (EqualsIgnoringCase(list.substr(start, end - start), token)) return true;
    start = list.find_first_not_of(kBetween, end);
  }
  return false;
}

bool IsHost(std::string_view text) {
  constexpr std::string_view kMarks = ".:-_[]%~!$&'()*+,;=";
  return std::ranges::all_of(text, [&](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           kMarks.find(c) != std::string_view::npos;
  });
}

void Head::Add(std::string_view name, std::string_view value) {
  headers_.push_back({.field = FieldNamed(name),
                      .offset = static_cast<std::uint32_t>(lines_.size()),
                      .name_size = static_cast<std::uint32_t>(name.size()),
                      .value_size = static_cast<std::uint32_t>(value.size())});
  Append(lines_, name, kSeparator, value, kLineEnd);
}

void Head::Clear() {
  for (std::string* text : {&method, &target, &reason, &lines_}) Recycle(*text);
  headers_.clear();
  status = 0;
  http11 = true;
  keep_alive = chunked = websocket = false;
  content_length.reset();
}

std::string_view Head::Name(const Header& header) const {
  return Line(header).substr(0, header.name_size);
}

std::string_view Head::Value(const Header& header) const {
  return Line(header).substr(header.name_size + kSeparator.size(), header.value_size);
}

std::string_view Head::Line(const Header& header) const {
  const std::size_t size =
      header.name_size + kSeparator.size() + header.value_size + kLineEnd.size();
  return std::string_view(lines_).substr(header.offset, size);
}

std::string_view Head::Find(Field field) const {
  const auto found = std::ranges::find(headers_, field, &Header::field);
  return found == headers_.end() ? std::string_view() : Value(*found);
}

std::optional<std::string_view> Head::FindNamed(std::string_view name) const {
  for (const Header& header : headers_) {
    if (header.name_size == name.size() && EqualsIgnoringCase(Name(header), name)) {
      return Value(header);
    }
  }
  return std::nullopt;
}

int Head::Count(Field field) const {
  return static_cast<int>(std::ranges::count(headers_, field, &Header::field));
}

}  // namespace muster::gateway
