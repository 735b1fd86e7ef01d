// Reads and writes a Value as JSON. Unlike nlohmann::json, this keeps lines and big integers.

#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "spec/tree_builder.h"
#include "spec/value.h"

namespace muster::spec {
namespace {

using nlohmann::json;

class JsonReader final : public json::json_sax_t {
 public:
  JsonReader(std::string_view text, TreeBuilder& builder)
      : text_(text), stream_(std::string(text)), builder_(builder) {}

  void Read() { json::sax_parse(stream_, this); }

  bool null() override { return Add(PlainScalar("null")); }
  bool boolean(bool value) override { return Add(PlainScalar(value ? "true" : "false")); }
  bool number_integer(number_integer_t value) override { return AddInteger(value); }
  bool number_unsigned(number_unsigned_t value) override { return AddInteger(value); }
  bool number_float(number_float_t /*value*/, const string_t& spelling) override {
    const bool is_big_integer = spelling.find_first_of(".eE") == std::string::npos;
    return Add(is_big_integer ? PlainScalar(spelling) : FloatScalar(spelling));
  }
  bool string(string_t& text) override { return Add({.kind = Kind::kString, .text = text}); }
  bool key(string_t& text) override { return string(text); }
  bool start_object(std::size_t /*size*/) override { return Open(Kind::kMap); }
  bool start_array(std::size_t /*size*/) override { return Open(Kind::kList); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const json::exception& error) override {
    throw Unreadable(Line(), error.what());
  }

 private:
  bool Add(Value value) {
    builder_.Scalar(std::move(value), Line());
    return true;
  }

  bool AddInteger(auto value) { return Add(PlainScalar(std::to_string(value))); }

  bool Open(Kind kind) {
    builder_.Open(kind, Line());
    return true;
  }

  bool Close() {
    builder_.Close();
    return true;
  }

  // Leaves out the last byte read, which after a number is the one that follows it.
  int Line() {
    const std::streamoff read = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    for (; counted_ + 1 < read; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  std::string_view text_;
  std::istringstream stream_;
  TreeBuilder& builder_;
  std::streamoff counted_ = 0;
  int line_ = 1;
};

void Write(const Value& value, std::string& out) {
  if (value.kind == Kind::kNull) {
    out += "null";
  } else if (value.kind == Kind::kString) {
    out += json(value.text).dump();
  } else if (value.IsScalar()) {
    out += value.json;
  } else {
    const bool is_map = value.kind == Kind::kMap;
    std::vector<const Value*> children;
    children.reserve(value.children.size());
    for (const Value& child : value.children) children.push_back(&child);
    if (is_map) std::ranges::sort(children, {}, &Value::key);
    out += is_map ? '{' : '[';
    for (const Value* child : children) {
      if (child != children.front()) out += ',';
      if (is_map) out += json(child->key).dump() + ':';
      Write(*child, out);
    }
    out += is_map ? '}' : ']';
  }
}

}  // namespace

bool IsJson(std::string_view text) {
  // The library takes a NUL byte for the end of the input.
  return text.find('\0') == std::string_view::npos && json::accept(text);
}

void ReadJson(std::string_view text, TreeBuilder& builder) { JsonReader(text, builder).Read(); }

JsonText ToJsonText(const Value& value) {
  JsonText text;
  Write(value, text);
  return text;
}

}  // namespace muster::spec
