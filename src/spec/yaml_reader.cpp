// Feeds libyaml's events to a TreeBuilder. libyaml decodes the text and takes the same syntax as
// PyYAML, which Ray uses.

#include <yaml.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "spec/tree_builder.h"
#include "spec/value.h"

namespace muster::spec {
namespace {

// libyaml compares each with all before it, and gives no event until it has read the last.
constexpr std::ptrdiff_t kMaxTagDirectives = 100;

std::string_view View(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

int LineOf(const yaml_mark_t& mark) { return static_cast<int>(mark.line) + 1; }

[[noreturn]] void RefuseTag(std::string_view tag, int line) {
  throw Unreadable(
      line,
      fmt::format("the tag {} is not supported on this value; quote a value that starts with '!'",
                  Quote(tag)));
}

Value TaggedScalar(std::string_view text, std::string_view tag, int line) {
  if (tag == YAML_STR_TAG) return {.kind = Kind::kString, .text = std::string(text)};
  if (tag == YAML_FLOAT_TAG && ParseNumber(text)) return FloatScalar(text);
  Value value = PlainScalar(text);
  if ((tag == YAML_INT_TAG && value.kind == Kind::kInteger) ||
      (tag == YAML_BOOL_TAG && value.kind == Kind::kBoolean) ||
      (tag == YAML_NULL_TAG && value.kind == Kind::kNull)) {
    return value;
  }
  RefuseTag(tag, line);
}

// Names a blank that looks like a space and is not one, on that line or the one before.
std::string BlankHint(std::string_view text, int line) {
  std::istringstream lines{std::string(text)};
  std::string content;
  for (int number = 1; number <= line && std::getline(lines, content); ++number) {
    if (number == line && content.find('\t') != std::string::npos) {
      return "; indent with spaces, not tabs";
    }
    if (number >= line - 1 && content.find("\u00a0") != std::string::npos) {
      return fmt::format("; line {} has a no-break space", number);
    }
  }
  return "";
}

class YamlReader {
 public:
  YamlReader(std::string_view text, Embedded embedded, TreeBuilder& builder)
      : text_(text), unread_(text), embedded_(embedded), builder_(builder) {
    Require(yaml_parser_initialize(&parser_) != 0, "libyaml has memory");
    yaml_parser_set_input(&parser_, Supply, this);
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() { yaml_parser_delete(&parser_); }

  void Read() {
    while (true) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser_, &event) == 0) ThrowSyntaxError();
      const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> owner(&event, yaml_event_delete);
      if (event.type == YAML_STREAM_END_EVENT) return;
      Handle(event);
    }
  }

 private:
  static int Supply(void* reader, unsigned char* buffer, std::size_t room, std::size_t* size) {
    auto& self = *static_cast<YamlReader*>(reader);
    *size = self.unread_.copy(reinterpret_cast<char*>(buffer), room);
    self.unread_.remove_prefix(*size);
    return self.HasTooManyDirectives() ? 0 : 1;
  }

  [[nodiscard]] bool HasTooManyDirectives() const {
    return parser_.tag_directives.top - parser_.tag_directives.start > kMaxTagDirectives;
  }

  void Handle(const yaml_event_t& event) {
    const int line = LineOf(event.start_mark);
    switch (event.type) {
      case YAML_DOCUMENT_START_EVENT:
        at_root_ = true;
        break;
      case YAML_SCALAR_EVENT:
        OnScalar(event, line);
        break;
      case YAML_ALIAS_EVENT:
        at_root_ = false;
        builder_.Alias(View(event.data.alias.anchor), line);
        break;
      case YAML_SEQUENCE_START_EVENT:
        OnOpen(Kind::kList, event.data.sequence_start, YAML_SEQ_TAG, line);
        break;
      case YAML_MAPPING_START_EVENT:
        if (at_root_) json_like_ = event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        OnOpen(Kind::kMap, event.data.mapping_start, YAML_MAP_TAG, line);
        break;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        builder_.Close();
        break;
      default:
        break;
    }
  }

  void OnScalar(const yaml_event_t& event, int line) {
    const auto& scalar = event.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    if (at_root_ && text.empty()) return;  // A stray "---".
    at_root_ = false;
    if (scalar.plain_implicit == 0) {
      const std::string_view tag = scalar.tag == nullptr ? YAML_STR_TAG : View(scalar.tag);
      Value value = TaggedScalar(text, tag, line);
      if (scalar.style == YAML_LITERAL_SCALAR_STYLE) value.verbatim_from = line + 1;
      builder_.Scalar(std::move(value), line, View(scalar.anchor));
    } else if (text == "<<" && builder_.ExpectsKey()) {
      builder_.MergeKey(line);
    } else {
      builder_.Scalar(Plain(text), line, View(scalar.anchor));
    }
  }

  // Python's json module writes NaN and Infinity, which must not turn into strings here.
  [[nodiscard]] Value Plain(std::string_view text) const {
    Value value = PlainScalar(text);
    if (json_like_ && value.kind == Kind::kString && ParseNumber(text)) return FloatScalar(text);
    return value;
  }

  void OnOpen(Kind kind, const auto& start, std::string_view own_tag, int line) {
    at_root_ = false;
    if (start.tag != nullptr && View(start.tag) != own_tag) RefuseTag(View(start.tag), line);
    builder_.Open(kind, line, View(start.anchor));
  }

  [[noreturn]] void ThrowSyntaxError() const {
    Require(parser_.problem != nullptr, "libyaml has memory");
    if (HasTooManyDirectives()) {
      throw Unreadable(LineOf(parser_.mark),
                       fmt::format("more than {} %TAG directives", kMaxTagDirectives));
    }
    if (parser_.error == YAML_READER_ERROR) {
      const auto breaks = std::ranges::count(text_.substr(0, parser_.problem_offset), '\n');
      throw Unreadable(static_cast<int>(breaks) + 1,
                       fmt::format("not UTF-8 text: {}", parser_.problem));
    }
    const int line = LineOf(parser_.problem_mark);
    const std::string column = embedded_ == Embedded::kYes
                                   ? ""
                                   : fmt::format(" at column {}", parser_.problem_mark.column + 1);
    std::string message = fmt::format("invalid YAML{}: {}", column, parser_.problem);
    if (parser_.context != nullptr && parser_.context_mark.index != parser_.problem_mark.index) {
      message += fmt::format(" {} from line {}", parser_.context, LineOf(parser_.context_mark));
    }
    throw Unreadable(line, message + BlankHint(text_, line));
  }

  std::string_view text_;
  std::string_view unread_;
  Embedded embedded_;
  TreeBuilder& builder_;
  yaml_parser_t parser_{};
  bool at_root_ = false;
  bool json_like_ = false;
};

}  // namespace

void ReadYaml(std::string_view text, Embedded embedded, TreeBuilder& builder) {
  YamlReader(text, embedded, builder).Read();
}

}  // namespace muster::spec
