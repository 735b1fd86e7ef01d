// Checks a document against tables of keys.
//
// A table's row pairs a key with a Rule (rules.h), which checks the value, stores it in its
// target and leaves it in its plain form: "3" becomes 3 where a number belongs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/findings.h"
#include "spec/value.h"

namespace muster::spec {

inline constexpr std::size_t kMaxTextBytes = 128'000;  // Linux passes 128 KiB in one string.

class Field;
using Rule = std::function<void(const Field&)>;

enum class Use : std::uint8_t {
  kOptional,   // Null is the same as leaving the key out.
  kTakesNull,  // The rule sees a null too.
  kClearable,  // A null is kept, to clear what the code set, and the rule does not see it.
  kRequired,
  kMisplaced,  // Listed only to say where it belongs, so never suggested.
};

struct Key {
  std::string_view name;
  Rule rule;
  Use use = Use::kOptional;
  std::string_view former_name;  // Still works, with a warning.
};

// A value, and where to report its faults. An accessor that returns nothing has reported why.
class Field {
 public:
  // `subject` begins each message: "'num_replicas'", "an application".
  Field(Value& value, std::string subject, Findings& findings)
      : value_(&value), subject_(std::move(subject)), findings_(&findings) {}

  [[nodiscard]] Value& value() const { return *value_; }
  [[nodiscard]] std::string Position() const { return findings_->Position(value_->line); }

  // Both put the subject before `predicate`.
  void Error(std::string_view predicate) const;
  void Warn(std::string_view predicate) const;

  // Reports "SUBJECT must be WHAT, not THIS".
  void Expected(std::string_view what) const;

  // The entry of a map, if it is present.
  [[nodiscard]] std::optional<Field> Find(std::string_view key) const;

  // The same, unless it is null.
  [[nodiscard]] std::optional<Field> FindSet(std::string_view key) const;

  // Applies `rule`, and returns whether it found no fault.
  [[nodiscard]] bool Passes(const Rule& rule) const;

  // Quoted or not.
  [[nodiscard]] std::optional<bool> AsBoolean() const;
  [[nodiscard]] std::optional<int> AsInteger(int min, int max) const;
  [[nodiscard]] std::optional<double> AsNumber(double min, double max) const;

  // Any scalar but null, as it was spelled, that can be passed to a process.
  [[nodiscard]] std::optional<std::string> AsText() const;

  // Text on one line that is neither empty nor long.
  [[nodiscard]] std::optional<std::string> AsName() const;

  // Any value that JSON can hold.
  [[nodiscard]] std::optional<JsonText> AsJson() const;

  void ForEachItem(std::string_view subject, const Rule& rule) const;

  // For a map whose keys the user chooses. Each key must be fit for a name.
  void ForEachEntry(const Rule& rule) const;

  // Applies each key's rule. Returns whether this is a map at all.
  bool ReadKeys(const std::vector<Key>& keys) const;

 private:
  [[nodiscard]] Field Child(Value& entry) const { return {entry, Quote(entry.key), *findings_}; }
  [[nodiscard]] bool Is(Kind kind) const;
  [[nodiscard]] std::optional<double> Numeric() const;
  void Become(Value scalar) const;
  void RenameFormerKey(const Key& key) const;
  void ReportUnknown(const Value& entry, const std::vector<Key>& keys) const;

  Value* value_;
  std::string subject_;
  Findings* findings_;
};

// Reads `text` with `rule`, which fills the T that it is given.
template <typename T>
Checked<T> Parse(std::string_view text, std::string_view source, std::string_view subject,
                 void (*rule)(const Field&, T&)) {
  Findings findings(source);
  T result{};
  if (auto root = ReadDocument(text, findings)) {
    rule(Field(*root, std::string(subject), findings), result);
  }
  return findings.Conclude(std::move(result));
}

}  // namespace muster::spec
