#include "spec/value.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <limits>

#include <fmt/core.h>

namespace muster::spec {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

bool IsMadeOf(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

std::string WithoutUnderscores(std::string_view text) {
  std::string stripped(text);
  std::erase(stripped, '_');
  return stripped;
}

// Empty past 64 bits.
std::string ToDecimal(std::string_view digits, int base) {
  std::uint64_t number = 0;
  const auto result = std::from_chars(digits.begin(), digits.end(), number, base);
  return result.ec == std::errc() ? std::to_string(number) : "";
}

// The decimal digits of an integer that is written without a sign.
std::optional<std::string> Magnitude(std::string_view text) {
  if (IsMadeOf(text, kDigits)) {
    if (text.front() != '0') return std::string(text);
    if (IsMadeOf(text, "01234567")) return ToDecimal(text, 8);
  } else if (text.starts_with("0x") && IsMadeOf(text.substr(2), "0123456789abcdefABCDEF")) {
    return ToDecimal(text.substr(2), 16);
  } else if (text.starts_with("0b") && IsMadeOf(text.substr(2), "01")) {
    return ToDecimal(text.substr(2), 2);
  }
  return std::nullopt;
}

std::optional<Value> PlainNumber(std::string_view spelling) {
  const bool negative = spelling.starts_with('-');
  const std::string_view body = spelling.substr(negative || spelling.starts_with('+') ? 1 : 0);
  if (IsOneOf(body, {".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"})) return FloatScalar(spelling);
  if (body.find_first_of(".0123456789") != 0 || body.starts_with("._")) return std::nullopt;

  const std::string digits = WithoutUnderscores(body);
  if (auto magnitude = Magnitude(digits)) {
    if (negative && !IsOneOf(*magnitude, {"", "0"})) magnitude->insert(0, "-");
    return Value{.kind = Kind::kInteger, .text = std::string(spelling), .json = *magnitude};
  }
  // Without a point or a signed exponent, 12e34 is more likely a hash than a number.
  if (digits.find_first_of(".+-") != std::string::npos && ParseNumber(digits)) {
    return FloatScalar(spelling);
  }
  return std::nullopt;
}

}  // namespace

const Value* Value::Find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Value::key);
  return found == children.end() ? nullptr : &*found;
}

Value* Value::Find(std::string_view name) {
  const auto found = std::ranges::find(children, name, &Value::key);
  return found == children.end() ? nullptr : &*found;
}

void Value::Erase(std::string_view name) {
  std::erase_if(children, [&](const Value& child) { return child.key == name; });
}

Value PlainScalar(std::string_view spelling) {
  const auto scalar = [&](Kind kind, std::string_view json = "") {
    return Value{.kind = kind, .text = std::string(spelling), .json = std::string(json)};
  };
  if (IsOneOf(spelling, {"", "~", "null", "Null", "NULL"})) return scalar(Kind::kNull);
  if (IsOneOf(spelling, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) {
    return scalar(Kind::kBoolean, "true");
  }
  if (IsOneOf(spelling, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) {
    return scalar(Kind::kBoolean, "false");
  }
  return PlainNumber(spelling).value_or(scalar(Kind::kString));
}

Value FloatScalar(std::string_view spelling) {
  Value value{.kind = Kind::kFloat, .text = std::string(spelling)};
  const auto number = ParseNumber(WithoutUnderscores(spelling));
  if (!number || !std::isfinite(*number)) return value;
  value.json = fmt::format("{}", *number);
  // The point keeps it a float for every reader of JSON or YAML.
  if (value.json.find('.') == std::string::npos) {
    value.json.insert(std::min(value.json.find('e'), value.json.size()), ".0");
  }
  return value;
}

std::optional<double> ParseNumber(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (text.empty() || end != text.end()) return std::nullopt;
  return error == std::errc() ? number : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace muster::spec
