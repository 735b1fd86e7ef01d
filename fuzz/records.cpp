// Stored records, and the cores that start from them. A driver's messages, and what they leave.

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "base/overloaded.h"
#include "core/cluster.h"
#include "core/record_checks.h"
#include "core/status.h"
#include "protocol/wire.h"
#include "service/service.h"
#include "targets.h"
#include "tasks/broker.h"
#include "tasks/options.h"

namespace muster::fuzz {
namespace {

using Stored = std::map<std::string, std::string>;

constexpr Time kNow(std::chrono::years(57));

// Each line that is such a record, by its key.
template <typename Record>
Stored StoreOf(std::string_view input, Record (*decode)(std::string_view), auto key_of) {
  Stored stored;
  for (const std::string_view line : Lines(input)) {
    const auto record = UnlessRefused([&] { return decode(line); });
    if (!record) continue;
    const std::string& text = stored[key_of(*record)] = EncodeRecord(*record);
    Require(EncodeRecord(decode(text)) == text, "a record is read as it was written");
  }
  return stored;
}

template <typename Record>
std::vector<Record> Load(const Stored& stored, Record (*decode)(std::string_view)) {
  std::vector<Record> records;
  for (const auto& [key, text] : stored) records.push_back(decode(text));
  return records;
}

void Commit(const auto& step, Stored& stored) {
  for (const auto& write : step.writes) {
    if (write.record) {
      stored[write.key] = EncodeRecord(*write.record);
    } else {
      stored.erase(write.key);
    }
  }
}

protocol::ReservationHeld HeldOnOneNode(Epoch epoch, std::size_t size) {
  return {.epoch = epoch,
          .seats = std::vector<protocol::Seat>(size, {.node = "a", .host = "h", .port = 1}),
          .nodes = std::vector<NodeName>(size, "a")};
}

std::string ClusterKeyOf(const core::Record& record) {
  return std::visit(Overloaded{[](const core::ClusterRecord&) { return core::ClusterKey(); },
                               [](const core::AppRecord& app) {
                                 return core::AppKey(app.intent.submission.config.name);
                               },
                               [](const core::SlotRecord& slot) { return core::SlotKey(slot.id); }},
                    record);
}

// Such a cluster is valid, but would take the fuzzer's time and show it nothing new.
bool IsLarge(const core::Record& record) {
  constexpr int kMostReplicas = 32;
  const auto* app = std::get_if<core::AppRecord>(&record);
  if (app == nullptr) return false;
  int most = 0;
  for (const auto& [name, count] : app->intent.scales) most = std::max(most, count);
  for (const auto& [row, deployment] : app->deployments) {
    for (const auto& version :
         {deployment.target, deployment.last_good.value_or(deployment.target)}) {
      const auto& scaling = version.policy.autoscaling;
      most = std::max({most, version.policy.num_replicas, scaling ? scaling->max_replicas : 0,
                       deployment.sizing.scale.value_or(0)});
    }
  }
  return most > kMostReplicas;
}

// The engine has every gang that serves or stops, and has forgotten those that waited.
protocol::Inventory InventoryOf(const std::vector<core::Record>& records) {
  protocol::Inventory inventory;
  for (const core::Record& record : records) {
    const auto* slot = std::get_if<core::SlotRecord>(&record);
    if (slot == nullptr) continue;
    std::vector<core::GangRecord> gangs = slot->stopping;
    if (slot->serving) gangs.push_back(*slot->serving);
    for (const core::GangRecord& gang : gangs) {
      inventory.held.push_back(HeldOnOneNode(gang.epoch, slot->id.ranks.count));
    }
  }
  return inventory;
}

void RecoverCluster(Stored& stored, Term term) {
  const auto records = Load(stored, core::DecodeRecord);
  core::CheckRecords(records);  // Ahead of Recover, since the inventory is made from them.
  if (std::ranges::any_of(records, IsLarge)) return;
  core::Cluster cluster("main", term, {"gateway"});
  Commit(cluster.Recover(records, InventoryOf(records), kNow), stored);
  Commit(cluster.Handle(core::GatewayConnected{"gateway"}, kNow), stored);
  Commit(cluster.Handle(core::Wake{}, kNow + std::chrono::hours(1)), stored);
  std::ignore = core::StatusOf(cluster.state(), kNow + std::chrono::hours(1));
}

const tasks::NodesSeen& OneNode() {
  static const tasks::NodesSeen kNodes{
      {{.name = "a", .resources = {{"CPU", 8 * spec::kResourceUnit}}}}};
  return kNodes;
}

void RecoverBroker(Stored& stored, Term term) {
  const auto records = Load(stored, tasks::DecodeRecord);
  protocol::Inventory inventory;
  for (const tasks::Record& record : records) {
    const auto* worker = std::get_if<tasks::WorkerRecord>(&record);
    if (worker != nullptr) inventory.held.push_back(HeldOnOneNode(worker->epoch, 1));
  }
  tasks::Broker broker("main", term);
  Commit(broker.Recover(records, inventory, OneNode(), kNow), stored);
  Commit(broker.Handle(tasks::Wake{}, kNow + std::chrono::hours(1)), stored);
}

void RecoverService(Stored& stored, Term term) {
  int made = 0;
  service::Service decisions([&] { return std::to_string(term) + "new" + std::to_string(++made); });
  service::ServiceRecord record = service::DecodeRecord(stored.at("service"));
  for (const Time now : {kNow, kNow + std::chrono::hours(1)}) {
    record = decisions.Handle(record, service::Wake{}, now).record.value_or(record);
    std::ignore = decisions.Describe(record, now);
  }
  stored["service"] = service::EncodeRecord(record);
}

// Records may be refused. But once one term has taken them, the next must take what that left.
void CheckRecovery(Stored stored, void (*recover)(Stored&, Term)) {
  if (stored.empty()) return;
  const auto taken = UnlessRefused([&] {
    recover(stored, 2);
    return true;
  });
  if (taken) recover(stored, 3);
}

// A broker whose engine grants every reservation at once.
class GenerousBroker {
 public:
  GenerousBroker() { Commit(broker_.Recover({}, {}, OneNode(), kNow), stored); }

  void Handle(tasks::Input first) {
    for (std::deque<tasks::Input> due{std::move(first)}; !due.empty(); due.pop_front()) {
      const tasks::Step step = broker_.Handle(due.front(), kNow);
      Commit(step, stored);
      for (const tasks::Command& command : step.commands) {
        if (const auto* reserve = std::get_if<tasks::Reserve>(&command)) {
          due.emplace_back(HeldOnOneNode(
              reserve->request.epoch, std::max<std::size_t>(1, reserve->request.bundles.size())));
        } else if (const auto* release = std::get_if<tasks::Release>(&command)) {
          due.emplace_back(protocol::ReservationGone{release->epoch});
        }
      }
    }
  }

  Stored stored;

 private:
  tasks::Broker broker_{"main", 1};
};

}  // namespace

// A line for each record, of any kind.
void Records(std::string_view input) {
  CheckRecovery(StoreOf(input, core::DecodeRecord, ClusterKeyOf), RecoverCluster);
  CheckRecovery(StoreOf(input, tasks::DecodeRecord, tasks::KeyOf), RecoverBroker);
  CheckRecovery(StoreOf(input, service::DecodeRecord, [](const auto&) { return "service"; }),
                RecoverService);
}

// A line for each message. It is from the driver that last said hello.
void Driver(std::string_view input) {
  GenerousBroker broker;
  protocol::DriverId driver;
  for (const std::string_view line : Lines(input)) {
    const auto said = UnlessRefused([&] { return protocol::Decode<protocol::FromDriver>(line); });
    if (!said) continue;
    if (const auto* hello = std::get_if<protocol::Hello>(&*said)) {
      if (!tasks::IsId(hello->driver)) continue;
      driver = hello->driver;
      broker.Handle(tasks::DriverJoined{*hello});
    } else if (!driver.empty()) {
      broker.Handle(tasks::DriverSaid{driver, *said});
    }
  }
  // No driver may leave records that the next controller refuses.
  RecoverBroker(broker.stored, 2);
}

}  // namespace muster::fuzz
