#include "core/records.h"

#include <fmt/core.h>

#include "base/versioned.h"

namespace muster::core {

Row RowOf(std::string_view route_name) {
  return route_name.empty() ? Row(kIngress) : "/" + Row(route_name);
}

std::string RouteNameOf(const Row& row) { return row == kIngress ? "" : row.substr(1); }

std::string ClusterKey() { return "cluster"; }

std::string AppKey(const std::string& app) { return "app/" + app; }

std::string SlotKey(const SlotId& slot) {
  // The length keeps keys apart even when names hold slashes.
  return fmt::format("slot/{}/{}/{}/{}+{}", slot.app.size(), slot.app, slot.row, slot.ranks.first,
                     slot.ranks.count);
}

std::string EncodeRecord(const Record& record) { return ToVersionedJson(record, kRecordFormat); }

Record DecodeRecord(std::string_view text) {
  return FromVersionedJson<Record>(text, kRecordFormat);
}

}  // namespace muster::core
