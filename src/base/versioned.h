// Stored records, which carry the number of their format. As slow to compile as base/json.h.
#pragma once

#include <string>
#include <string_view>

#include "base/fields.h"
#include "base/json.h"

namespace muster {

struct RecordEnvelope {
  int format = 0;
};
MUSTER_FIELDS(RecordEnvelope, format)

template <typename Record>
std::string ToVersionedJson(const Record& record, int format) {
  nlohmann::json json = record;
  json["format"] = format;
  return Dump(json);
}

// Throws Error if `text` is damaged, or has a format above `newest`.
template <typename Record>
Record FromVersionedJson(std::string_view text, int newest) {
  const int format = FromJson<RecordEnvelope>(text).format;
  if (format > newest)
    throw Error("it has format " + std::to_string(format) + ", from a newer Muster");
  if (format < 1) throw Error("it has no format number");
  return FromJson<Record>(text);
}

}  // namespace muster
