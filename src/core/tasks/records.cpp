#include "tasks/records.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "base/overloaded.h"
#include "base/versioned.h"

namespace muster::tasks {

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

std::string EncodeRecord(const Record& record) { return ToVersionedJson(record, kRecordFormat); }

Record DecodeRecord(std::string_view text) {
  return FromVersionedJson<Record>(text, kRecordFormat);
}

std::string PoolOf(const DriverId& job, const Needs& needs, const std::optional<Berth>& berth) {
  return DigestOf(
      Dump(nlohmann::json::array({job, needs.resources, needs.env_vars, needs.setup, berth})));
}

}  // namespace muster::tasks
