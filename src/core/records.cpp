#include "core/records.h"

#include <fmt/core.h>

#include "base/json.h"

namespace muster::core {
namespace {

struct Envelope {
  int format = 0;
};
MUSTER_FIELDS(Envelope, format)

}  // namespace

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

std::string EncodeRecord(const Record& record) {
  nlohmann::json json = record;
  json["format"] = kRecordFormat;
  return Dump(json);
}

Record DecodeRecord(std::string_view text) {
  const int format = FromJson<Envelope>(text).format;
  if (format > kRecordFormat) {
    throw Error("it has format " + std::to_string(format) + ", from a newer Muster");
  }
  if (format < 1) throw Error("it has no format number");
  return FromJson<Record>(text);
}

}  // namespace muster::core
