#include "spec/tree_builder.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

namespace muster::spec {
namespace {

constexpr TreeBuilder::Limits kInputLimits{
    .depth = 64, .values = 500'000, .text_bytes = 2 * kMaxConfigBytes};

std::optional<std::vector<Value>> Read(std::string_view text, Embedded embedded,
                                       Findings& findings) {
  if (text.size() > kMaxConfigBytes) {
    findings.Error(1, fmt::format("the input is over the limit of {} MiB", kMaxConfigBytes >> 20));
    return std::nullopt;
  }
  TreeBuilder builder(findings, kInputLimits);
  try {
    // YAML 1.1 is not quite a superset of JSON: it lacks surrogate pairs, and 1e5.
    if (IsJson(text)) {
      ReadJson(text, builder);
    } else {
      ReadYaml(text, embedded, builder);
    }
  } catch (const Unreadable& fault) {
    findings.Error(fault.line, fault.what());
    return std::nullopt;
  }
  std::vector<Value> documents = builder.Finish();
  if (documents.empty()) documents.emplace_back();
  return documents;
}

}  // namespace

void TreeBuilder::Scalar(Value value, int line, std::string_view anchor) {
  value.line = line;
  Charge(value, open_.size(), line);
  Place(std::move(value), anchor);
}

void TreeBuilder::Open(Kind kind, int line, std::string_view anchor) {
  Value value{.kind = kind, .line = line};
  Charge(value, open_.size(), line);
  open_.push_back({.value = std::move(value), .anchor = std::string(anchor)});
}

void TreeBuilder::Close() {
  OpenValue closed = std::move(open_.back());
  open_.pop_back();
  if (closed.value.kind == Kind::kMap) SettleKeys(closed);
  Place(std::move(closed.value), closed.anchor);
}

void TreeBuilder::Alias(std::string_view anchor, int line) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    throw Unreadable(line, fmt::format("no anchor {} ends before this alias", Quote(anchor)));
  }
  Charge(found->second, open_.size(), line);
  Value copy = found->second;
  copy.line = line;
  Place(std::move(copy), "");
}

void TreeBuilder::MergeKey(int line) { open_.back().key = {.line = line, .merges = true}; }

bool TreeBuilder::ExpectsKey() const {
  return !open_.empty() && open_.back().value.kind == Kind::kMap && !open_.back().key;
}

void TreeBuilder::Place(Value value, std::string_view anchor) {
  if (!anchor.empty()) {
    Charge(value, open_.size(), value.line);
    anchors_.insert_or_assign(std::string(anchor), value);
    value.anchored = true;
  }
  if (open_.empty()) {
    documents_.push_back(std::move(value));
    return;
  }
  OpenValue& parent = open_.back();
  if (ExpectsKey()) {
    if (!value.IsScalar())
      throw Unreadable(value.line, "a key must be text, not a list or mapping");
    parent.key = {.text = std::move(value.text), .line = value.line};
    return;
  }
  if (auto key = std::exchange(parent.key, std::nullopt)) {
    value.line = key->line;
    if (key->merges) {
      Merge(parent, std::move(value));
      return;
    }
    value.key = std::move(key->text);
  }
  parent.value.children.push_back(std::move(value));
}

void TreeBuilder::Merge(OpenValue& map, Value source) {
  if (source.kind == Kind::kList) {
    for (Value& item : source.children) Merge(map, std::move(item));
  } else if (source.kind == Kind::kMap) {
    std::ranges::move(source.children, std::back_inserter(map.merged));
  } else {
    findings_.Error(source.line, "'<<' takes a mapping or a list of mappings");
  }
}

void TreeBuilder::SettleKeys(OpenValue& map) {
  std::map<std::string, int> lines;
  for (Value& entry : std::exchange(map.value.children, {})) {
    if (const auto [first, is_new] = lines.emplace(entry.key, entry.line); is_new) {
      map.value.children.push_back(std::move(entry));
    } else {
      findings_.Error(entry.line, fmt::format("duplicate key {}, first set on line {}",
                                              Quote(entry.key), first->second));
    }
  }
  for (Value& entry : map.merged) {
    if (lines.emplace(entry.key, entry.line).second) map.value.children.push_back(std::move(entry));
  }
}

void TreeBuilder::Charge(const Value& value, std::size_t depth, int line) {
  if (depth > limits_.depth) {
    throw Unreadable(line, fmt::format("values are nested more than {} deep", limits_.depth));
  }
  bytes_ += value.key.size() + value.text.size();
  if (++values_ > limits_.values || bytes_ > limits_.text_bytes) {
    throw Unreadable(line, fmt::format("more than {} values or {} MiB of text, aliases included",
                                       limits_.values, limits_.text_bytes >> 20));
  }
  for (const Value& child : value.children) Charge(child, depth + 1, line);
}

std::optional<std::vector<Value>> ReadDocuments(std::string_view text, Findings& findings) {
  return Read(text, Embedded::kNo, findings);
}

std::optional<Value> OnlyDocument(std::optional<std::vector<Value>> documents, Findings& findings) {
  if (!documents) return std::nullopt;
  if (documents->size() == 1) return std::move(documents->front());
  findings.Error((*documents)[1].line, "a second YAML document starts here; only one is allowed");
  return std::nullopt;
}

std::optional<Value> ReadDocument(std::string_view text, Findings& findings) {
  return OnlyDocument(ReadDocuments(text, findings), findings);
}

std::optional<Value> ReadEmbedded(const Value& string, Findings& findings) {
  const std::string lines_before(string.verbatim_from - 1, '\n');
  return OnlyDocument(Read(lines_before + string.text, Embedded::kYes, findings), findings);
}

}  // namespace muster::spec
