#include "tasks/records.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "base/json.h"
#include "base/overloaded.h"

namespace muster::tasks {
namespace {

struct Envelope {
  int format = 0;
};
MUSTER_FIELDS(Envelope, format)

}  // namespace

std::string KeyOf(const Record& record) {
  const std::string name =
      std::visit(Overloaded{[](const WorkerRecord& worker) { return std::to_string(worker.epoch); },
                            [](const EndedLeaseRecord& lease) {
                              return fmt::format("{}/{}", lease.driver, lease.ended.lease);
                            },
                            [](const auto& other) { return other.id; }},
                 record);
  const auto type = std::visit([]<typename Kind>(const Kind&) { return Kind::kType; }, record);
  return fmt::format("{}{}/{}", kKeyPrefix, type, name);
}

std::string EncodeRecord(const Record& record) {
  nlohmann::json json = record;
  json["format"] = kRecordFormat;
  return Dump(json);
}

Record DecodeRecord(std::string_view text) {
  const int format = FromJson<Envelope>(text).format;
  if (format < 1 || format > kRecordFormat) {
    throw Error(fmt::format("it has format {}, and this Muster reads {}", format, kRecordFormat));
  }
  return FromJson<Record>(text);
}

std::string PoolOf(const DriverId& job, const Needs& needs, const std::optional<Berth>& berth) {
  return DigestOf(
      Dump(nlohmann::json::array({job, needs.resources, needs.env_vars, needs.setup, berth})));
}

}  // namespace muster::tasks
