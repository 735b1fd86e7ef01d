#include "operator/record.h"

#include <fmt/core.h>

#include "base/json.h"

namespace muster::service {

std::string EncodeRecord(const ServiceRecord& record) {
  nlohmann::json json = record;
  json["format"] = kRecordFormat;
  return Dump(json);
}

ServiceRecord DecodeRecord(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (const int format = json.at("format"); format > kRecordFormat) {
      throw Error(fmt::format(
          "the service record was written by a newer Muster (format {}; this one reads up to {})",
          format, kRecordFormat));
    }
    return json.get<ServiceRecord>();
  } catch (const nlohmann::json::exception& error) {
    throw Error(fmt::format("the service record is damaged: {}", error.what()));
  }
}

}  // namespace muster::service
