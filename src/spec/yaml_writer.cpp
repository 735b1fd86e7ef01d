#include "spec/yaml_writer.h"

#include <yaml.h>

#include <cstdint>

#include "base/characters.h"
#include "base/error.h"
#include "spec/tree_builder.h"
#include "spec/value.h"

namespace muster::spec {
namespace {

// PyYAML also gives a meaning to "=", dates and base-60 numbers, and kubectl to "y", "n", 0o17
// and 1e3.
bool NeedsQuotes(std::string_view text) {
  return PlainScalar(text).kind != Kind::kString || text == "<<" || text == "=" ||
         (text.size() == 1 && text.find_first_of("yYnN") == 0) || text.starts_with("0o") ||
         (text.find_first_of("+-.0123456789") == 0 &&
          (text.find_first_of(":-", 1) != std::string_view::npos || ParseNumber(text)));
}

yaml_scalar_style_t StyleOf(std::string_view text) {
  if (text.find('\n') != std::string_view::npos) return YAML_LITERAL_SCALAR_STYLE;
  return NeedsQuotes(text) ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
}

class YamlWriter {
 public:
  explicit YamlWriter(bool only_ascii) {
    Require(yaml_emitter_initialize(&emitter_) != 0, "libyaml has memory");
    yaml_emitter_set_output(&emitter_, Append, &out_);
    yaml_emitter_set_unicode(&emitter_, only_ascii ? 0 : 1);
    yaml_emitter_set_width(&emitter_, -1);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  std::string Document(const Value& root) {
    Emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    Emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    Write(root);
    Emit(yaml_document_end_event_initialize, 1);
    Emit(yaml_stream_end_event_initialize);
    return out_;
  }

 private:
  static int Append(void* out, unsigned char* bytes, std::size_t size) {
    static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), size);
    return 1;
  }

  void Write(const Value& value) {
    if (value.kind == Kind::kMap) {
      Emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
      for (const Value& entry : value.children) {
        Scalar(entry.key, StyleOf(entry.key));
        Write(entry);
      }
      Emit(yaml_mapping_end_event_initialize);
    } else if (value.kind == Kind::kList) {
      Emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
      for (const Value& item : value.children) Write(item);
      Emit(yaml_sequence_end_event_initialize);
    } else if (value.kind == Kind::kString) {
      Scalar(value.text, StyleOf(value.text));
    } else {
      const JsonText json = ToJsonText(value);
      Scalar(json.empty() ? value.text : json, YAML_PLAIN_SCALAR_STYLE);
    }
  }

  void Scalar(const std::string& text, yaml_scalar_style_t style) {
    Emit(yaml_scalar_event_initialize, nullptr, nullptr,
         reinterpret_cast<const yaml_char_t*>(text.data()), static_cast<int>(text.size()), 1, 1,
         style);
  }

  void Emit(auto initialize, auto... arguments) {
    yaml_event_t event;
    Require(initialize(&event, arguments...) != 0 && yaml_emitter_emit(&emitter_, &event) != 0,
            "any JSON value can be written as YAML");
  }

  yaml_emitter_t emitter_{};
  std::string out_;
};

}  // namespace

std::string ToYaml(std::string_view json) {
  Findings findings("");
  TreeBuilder builder(findings, {.depth = 256, .values = SIZE_MAX, .text_bytes = SIZE_MAX});
  try {
    ReadJson(json, builder);
  } catch (const Unreadable& fault) {
    throw Error(fault.what());
  }
  return ToYaml(builder.Finish().front());
}

std::string ToYaml(const Value& document) {
  const std::string text = YamlWriter(/*only_ascii=*/false).Document(document);
  // libyaml takes some controls for printable, such as those that reverse the text after them.
  return HasControl(text) ? YamlWriter(/*only_ascii=*/true).Document(document) : text;
}

}  // namespace muster::spec
