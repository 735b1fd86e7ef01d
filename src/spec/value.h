// A YAML or JSON document as a tree that remembers lines and how each scalar was spelled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/findings.h"
#include "spec/model.h"

namespace muster::spec {

enum class Kind : std::uint8_t { kNull, kBoolean, kInteger, kFloat, kString, kList, kMap };

struct Value {
  Kind kind = Kind::kNull;
  bool anchored = false;
  bool faulty = false;  // Its key's rule reported an error, so it proves nothing about other keys.
  int line = 1;         // Of its key, if it has one.
  int verbatim_from = 0;  // The line where a '|' string starts: its lines are the file's.
  std::string key;        // When its parent is a map.
  std::string text;       // A string's content, or another scalar's spelling.
  std::string json;       // A boolean or number as JSON. Empty for a number that JSON cannot hold.
  std::vector<Value> children;

  [[nodiscard]] bool IsScalar() const { return kind != Kind::kList && kind != Kind::kMap; }
  [[nodiscard]] bool IsNumber() const { return kind == Kind::kInteger || kind == Kind::kFloat; }

  // The child with that key, or null.
  [[nodiscard]] const Value* Find(std::string_view name) const;
  [[nodiscard]] Value* Find(std::string_view name);

  void Erase(std::string_view name);
};

// What an unquoted YAML scalar means. This follows PyYAML, which reads Ray's configs, except that
// dates and base-60 numbers stay strings and 1e-5 is a float.
Value PlainScalar(std::string_view spelling);

Value FloatScalar(std::string_view spelling);

// The number that all of `text` spells. NaN if it is past the range of a double.
std::optional<double> ParseNumber(std::string_view text);

// Reads YAML or JSON, with aliases and merge keys expanded. Returns nothing after a syntax error
// or past a limit.
std::optional<Value> ReadDocument(std::string_view text, Findings& findings);

// The same for a file that may hold several. It has at least one, which may be null.
std::optional<std::vector<Value>> ReadDocuments(std::string_view text, Findings& findings);

// Reports a second document.
std::optional<Value> OnlyDocument(std::optional<std::vector<Value>> documents, Findings& findings);

// The document in a string that has `verbatim_from`, with the lines that it has in the file.
std::optional<Value> ReadEmbedded(const Value& string, Findings& findings);

JsonText ToJsonText(const Value& value);

}  // namespace muster::spec
