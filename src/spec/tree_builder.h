// Assembles a Value from a parser's events, within limits, whichever the syntax.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "spec/findings.h"
#include "spec/value.h"

namespace muster::spec {

// A fault after which reading cannot go on.
struct Unreadable : std::runtime_error {
  Unreadable(int at, const std::string& message) : std::runtime_error(message), line(at) {}

  int line;
};

// In a map, the values that it is given are keys and their values in turn. Throws Unreadable.
class TreeBuilder {
 public:
  // These count each copy that an anchor or alias makes, so a small file cannot expand without end.
  struct Limits {
    std::size_t depth;
    std::size_t values;
    std::size_t text_bytes;
  };

  TreeBuilder(Findings& findings, Limits limits) : findings_(findings), limits_(limits) {}

  void Scalar(Value value, int line, std::string_view anchor = "");
  void Open(Kind kind, int line, std::string_view anchor = "");
  void Close();
  void Alias(std::string_view anchor, int line);

  // The next value holds maps whose entries fill the open map's gaps. Given in place of a key.
  void MergeKey(int line);

  [[nodiscard]] bool ExpectsKey() const;
  [[nodiscard]] std::vector<Value> Finish() { return std::move(documents_); }

 private:
  struct PendingKey {
    std::string text;
    int line = 0;
    bool merges = false;
  };
  struct OpenValue {
    Value value;
    std::string anchor;
    std::optional<PendingKey> key;
    std::vector<Value> merged;  // Earlier entries win.
  };

  void Place(Value value, std::string_view anchor);
  void Merge(OpenValue& map, Value source);
  void SettleKeys(OpenValue& map);
  void Charge(const Value& value, std::size_t depth, int line);

  Findings& findings_;
  Limits limits_;
  std::vector<OpenValue> open_;
  std::map<std::string, Value, std::less<>> anchors_;
  std::vector<Value> documents_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

bool IsJson(std::string_view text);

void ReadJson(std::string_view text, TreeBuilder& builder);

// Embedded text has lost its indentation, so errors in it name no column.
enum class Embedded : bool { kNo, kYes };
void ReadYaml(std::string_view text, Embedded embedded, TreeBuilder& builder);

}  // namespace muster::spec
