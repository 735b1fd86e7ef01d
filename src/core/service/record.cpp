#include "service/record.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/json.h"

namespace muster::service {
namespace {

template <typename Clusters, typename Value>
auto* FindBy(Clusters& clusters, Value ClusterRecord::* field, const Value& value) {
  const auto found = std::ranges::find(clusters, value, field);
  return found == clusters.end() ? nullptr : &*found;
}

}  // namespace

ClusterRecord* Fleet::Find(const ClusterId& id) { return FindBy(clusters, &ClusterRecord::id, id); }

const ClusterRecord* Fleet::Find(const ClusterId& id) const {
  return FindBy(clusters, &ClusterRecord::id, id);
}

ClusterRecord* Fleet::Find(Role role) { return FindBy(clusters, &ClusterRecord::role, role); }

const ClusterRecord* Fleet::Find(Role role) const {
  return FindBy(clusters, &ClusterRecord::role, role);
}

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
