#include "spec/field.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace muster::spec {
namespace {

constexpr std::size_t kMaxNameBytes = 255;

// Of a list or mapping that Muster reads, so that comparing its entries with each other is quick.
constexpr std::size_t kMaxEntries = 10'000;

std::string Describe(const Value& value) {
  if (value.kind == Kind::kNull) return value.text.empty() ? "empty" : "null";
  if (value.kind == Kind::kList) return value.children.empty() ? "an empty list" : "a list";
  return value.kind == Kind::kMap ? "a mapping" : Quote(value.text);
}

// Reports each number that JSON cannot hold.
bool CheckNumbers(const Value& value, Findings& findings) {
  bool valid = !value.IsNumber() || !value.json.empty();
  if (!valid) {
    findings.Error(value.line, fmt::format("{} is not a finite number that JSON can hold; quote it "
                                           "to pass it as text",
                                           Quote(value.text)));
  }
  for (const Value& child : value.children) valid = CheckNumbers(child, findings) && valid;
  return valid;
}

}  // namespace

void Field::Error(std::string_view predicate) const {
  findings_->Error(value_->line, fmt::format("{} {}", subject_, predicate));
}

void Field::Warn(std::string_view predicate) const {
  findings_->Warn(value_->line, fmt::format("{} {}", subject_, predicate));
}

void Field::Expected(std::string_view what) const {
  Error(fmt::format("must be {}, not {}", what, Describe(*value_)));
}

std::optional<Field> Field::Find(std::string_view key) const {
  Value* entry = value_->Find(key);
  return entry == nullptr ? std::nullopt : std::optional(Child(*entry));
}

std::optional<Field> Field::FindSet(std::string_view key) const {
  const auto entry = Find(key);
  return entry && entry->value().kind != Kind::kNull ? entry : std::nullopt;
}

bool Field::Passes(const Rule& rule) const {
  const std::size_t before = findings_->Reports();
  rule(*this);
  return findings_->Reports() == before;
}

std::optional<bool> Field::AsBoolean() const {
  const Value plain = PlainScalar(value_->text);
  if (plain.kind != Kind::kBoolean && plain.json != "0" && plain.json != "1") {
    Expected("true or false");
    return std::nullopt;
  }
  const bool truth = plain.json == "true" || plain.json == "1";
  Become(PlainScalar(truth ? "true" : "false"));
  return truth;
}

std::optional<int> Field::AsInteger(int min, int max) const {
  const auto number = Numeric();
  if (!number || *number < min || *number > max || *number != std::floor(*number)) {
    Expected(fmt::format("a whole number from {} to {}", min, max));
    return std::nullopt;
  }
  const int integer = static_cast<int>(*number);
  Become(PlainScalar(std::to_string(integer)));
  return integer;
}

std::optional<double> Field::AsNumber(double min, double max) const {
  const auto number = Numeric();
  if (!number || *number < min || *number > max) {
    Expected(fmt::format("a number from {} to {}", min, max));
    return std::nullopt;
  }
  if (!value_->IsNumber()) Become(PlainScalar(fmt::format("{}", *number)));
  return number;
}

std::optional<std::string> Field::AsText() const {
  if (!value_->IsScalar() || value_->kind == Kind::kNull) {
    Expected("text");
  } else if (value_->text.find('\0') != std::string::npos) {
    Error("must not contain a NUL character");
  } else if (value_->text.size() > kMaxTextBytes) {
    Error(fmt::format("is longer than {} bytes", kMaxTextBytes));
  } else {
    value_->kind = Kind::kString;
    return value_->text;
  }
  return std::nullopt;
}

std::optional<std::string> Field::AsName() const {
  auto text = AsText();
  if (text && (text->empty() || text->size() > kMaxNameBytes || HasControlCharacter(*text))) {
    Expected(fmt::format("1 to {} bytes of text with no control characters", kMaxNameBytes));
    return std::nullopt;
  }
  return text;
}

std::optional<JsonText> Field::AsJson() const {
  if (!CheckNumbers(*value_, *findings_)) return std::nullopt;
  return ToJsonText(*value_);
}

void Field::ForEachItem(std::string_view subject, const Rule& rule) const {
  if (!Is(Kind::kList)) return;
  for (Value& item : value_->children) rule(Field(item, std::string(subject), *findings_));
}

void Field::ForEachEntry(const Rule& rule) const {
  if (!Is(Kind::kMap)) return;
  for (Value& entry : value_->children) {
    Value key{.kind = Kind::kString, .line = entry.line, .text = entry.key};
    if (Field(key, "each key of " + subject_, *findings_).AsName()) rule(Child(entry));
  }
}

bool Field::ReadKeys(const std::vector<Key>& keys) const {
  if (!Is(Kind::kMap)) return false;
  for (const Key& key : keys) {
    if (!key.former_name.empty()) RenameFormerKey(key);
    const Value* entry = value_->Find(key.name);
    if (entry == nullptr) {
      if (key.use == Use::kRequired) Error("needs " + Quote(key.name));
    } else if (entry->kind == Kind::kNull &&
               (key.use == Use::kOptional || key.use == Use::kMisplaced)) {
      value_->Erase(key.name);
    }
  }
  for (Value& entry : value_->children) {
    const auto key = std::ranges::find(keys, entry.key, &Key::name);
    if (key == keys.end()) {
      ReportUnknown(entry, keys);
    } else if (entry.kind != Kind::kNull || key->use != Use::kClearable) {
      entry.faulty = !Child(entry).Passes(key->rule);
    }
  }
  return true;
}

bool Field::Is(Kind kind) const {
  if (value_->kind != kind) {
    Expected(kind == Kind::kMap ? "a mapping" : "a list");
  } else if (value_->children.size() > kMaxEntries) {
    Error(fmt::format("has more than {} entries", kMaxEntries));
  } else {
    return true;
  }
  return false;
}

std::optional<double> Field::Numeric() const {
  const std::string text = value_->IsNumber() ? value_->json : FloatScalar(value_->text).json;
  const auto number = ParseNumber(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

void Field::Become(Value scalar) const {
  value_->kind = scalar.kind;
  value_->text = std::move(scalar.text);
  value_->json = std::move(scalar.json);
}

void Field::RenameFormerKey(const Key& key) const {
  Value* former = value_->Find(key.former_name);
  if (former == nullptr) return;
  if (former->kind == Kind::kNull) {
    value_->Erase(key.former_name);
  } else if (FindSet(key.name)) {
    Child(*former).Warn(fmt::format("is the former name of '{}', which is set and wins", key.name));
    value_->Erase(key.former_name);
  } else {
    Child(*former).Warn(fmt::format("is the former name of '{}'", key.name));
    value_->Erase(key.name);
    value_->Find(key.former_name)->key = key.name;
  }
}

void Field::ReportUnknown(const Value& entry, const std::vector<Key>& keys) const {
  std::vector<std::string_view> valid;
  for (const Key& key : keys) {
    if (key.use != Use::kMisplaced) valid.push_back(key.name);
  }
  const std::string hint = findings_->Full() ? "" : SuggestNearest(entry.key, valid);
  findings_->Error(entry.line, fmt::format("unknown key {}; {}", Quote(entry.key), hint));
}

}  // namespace muster::spec
