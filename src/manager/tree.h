// Small edits of a parsed manifest, which may have any shape.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "spec/value.h"

namespace muster::manager {

using KeyPath = std::initializer_list<std::string_view>;

// Null if it is not there.
inline spec::Value* At(spec::Value& from, KeyPath path) {
  spec::Value* value = &from;
  for (const std::string_view key : path) value = value == nullptr ? nullptr : value->Find(key);
  return value;
}

inline std::string TextAt(spec::Value& from, KeyPath path) {
  const spec::Value* value = At(from, path);
  return value == nullptr ? "" : value->text;
}

inline std::span<spec::Value> ChildrenAt(spec::Value& from, KeyPath path) {
  spec::Value* value = At(from, path);
  if (value == nullptr) return {};
  return value->children;
}

// Adds what is missing of the path. The last step is null if it is new.
inline spec::Value& Make(spec::Value& from, KeyPath path) {
  spec::Value* value = &from;
  for (const std::string_view key : path) {
    if (value->kind == spec::Kind::kNull) value->kind = spec::Kind::kMap;
    if (value->Find(key) == nullptr) {
      value->children.push_back({.line = value->line, .key = std::string(key)});
    }
    value = value->Find(key);
  }
  return *value;
}

inline void SetText(spec::Value& value, std::string_view text) {
  value = {
      .kind = spec::Kind::kString, .line = value.line, .key = value.key, .text = std::string(text)};
}

inline void SetDefault(spec::Value& from, KeyPath path, std::string_view text) {
  if (spec::Value& value = Make(from, path); value.kind == spec::Kind::kNull) SetText(value, text);
}

}  // namespace muster::manager
