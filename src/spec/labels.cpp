#include "spec/labels.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

namespace muster::spec {
namespace {

constexpr std::size_t kMaxWordBytes = 63;
constexpr std::size_t kMaxPrefixBytes = 253;
constexpr std::string_view kWordRule =
    "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

bool IsLowerOrDigit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool IsLetterOrDigit(char c) { return IsLowerOrDigit(c) || (c >= 'A' && c <= 'Z'); }

bool IsWord(std::string_view text, bool (*is_plain)(char) = IsLetterOrDigit,
            std::string_view inner = "-_.") {
  return !text.empty() && text.size() <= kMaxWordBytes && is_plain(text.front()) &&
         is_plain(text.back()) && std::ranges::all_of(text, [&](char c) {
           return is_plain(c) || inner.find(c) != std::string_view::npos;
         });
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string_view WithoutSpaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

bool IsKey(std::string_view key) {
  const auto slash = key.find('/');
  if (slash == std::string_view::npos) return IsWord(key);
  const auto is_dns_label = [](std::string_view part) { return IsWord(part, IsLowerOrDigit, "-"); };
  return slash <= kMaxPrefixBytes && IsWord(key.substr(slash + 1)) &&
         std::ranges::all_of(Split(key.substr(0, slash), '.'), is_dns_label);
}

void CheckKey(const Field& entry) {
  if (IsKey(entry.value().key)) return;
  entry.Error(
      fmt::format("cannot name a label, which takes {}, after an optional prefix such as "
                  "'example.com/'",
                  kWordRule));
}

std::optional<LabelTerm> ParseTerm(const std::string& key, std::string_view text) {
  constexpr std::string_view kIn = "in(";
  LabelTerm term{.key = key, .negated = text.starts_with('!')};
  if (term.negated) text.remove_prefix(1);
  if (text == "exists()") return term;

  std::set<std::string_view> values;
  if (text.starts_with(kIn) && text.ends_with(')')) {
    for (const auto part : Split(text.substr(kIn.size(), text.size() - kIn.size() - 1), ',')) {
      values.insert(WithoutSpaces(part));
    }
    if (values.contains("")) return std::nullopt;
  } else {
    values.insert(text);
  }
  for (const std::string_view value : values) {
    // A node's name need not be fit for a label.
    if (!value.empty() && !IsWord(value) && key != kNodeIdLabel) return std::nullopt;
    term.values.emplace_back(value);
  }
  return term;
}

}  // namespace

void ReadSelector(const Field& field, Selector& selector) {
  field.ForEachEntry([&](const Field& entry) {
    CheckKey(entry);
    const auto text = entry.AsText();
    if (!text) return;
    if (auto term = ParseTerm(entry.value().key, *text); term && !HasControlCharacter(*text)) {
      selector.push_back(std::move(*term));
    } else {
      entry.Expected(fmt::format("'a', '!a', 'in(a,b)' or '!in(a,b)', each value {}", kWordRule));
    }
  });
  std::ranges::sort(selector);
}

void ReadLabels(const Field& field, Labels& labels) {
  field.ForEachEntry([&](const Field& entry) {
    CheckKey(entry);
    if (entry.value().key == kNodeIdLabel) {
      entry.Error("cannot be set: it is always the node's name");
    } else {
      ReadLabelValue(entry, labels[entry.value().key]);
    }
  });
}

void ReadLabelValue(const Field& field, std::string& value) {
  auto text = field.AsText();
  if (!text) return;
  if (!text->empty() && !IsWord(*text)) field.Expected(kWordRule);
  value = std::move(*text);
}

Checked<Selector> ParseSelector(const Labels& written) {
  Value map{.kind = Kind::kMap};
  for (const auto& [key, text] : written) {
    map.children.push_back({.kind = Kind::kString, .key = key, .text = text});
  }
  Findings findings("");
  Selector selector;
  ReadSelector(Field(map, "'label_selector'", findings), selector);
  return findings.Conclude(std::move(selector));
}

}  // namespace muster::spec
