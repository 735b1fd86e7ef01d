// The decisions of the operator: which clusters exist, what each runs, and which takes requests.
// No sockets, files, threads, clocks or randomness: the operator and the simulator both drive this
// class. docs/failover.md states the rules.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "service/overview.h"
#include "service/step.h"

namespace muster::service {

struct Memory;

// Holds only what may be lost: what it has seen and sent. `stored` is always the record as it is in
// the store, where the shell may also put the results of changes.h and its processes' ids.
class Service {
 public:
  // `new_id` never returns an id twice.
  explicit Service(std::function<ClusterId()> new_id);
  ~Service();

  // Begin with a Wake, which makes the first cluster or takes over those on record. Inputs may be
  // late, and may name clusters that are gone. `now` never goes back.
  [[nodiscard]] Step Handle(const ServiceRecord& stored, const Input& input, Time now);

  // What has stopped the platform may have silenced the controllers too, so their timers start
  // anew.
  void ExcuseSilence(Time now);

  [[nodiscard]] Overview Describe(const ServiceRecord& stored, Time now) const;

  // The digests of all code that must be kept. Absent while a controller has not said what it uses.
  [[nodiscard]] std::optional<std::set<std::string>> CodeNeeded(const ServiceRecord& stored) const;

 private:
  std::function<ClusterId()> new_id_;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Memory> before_commands_;  // Of the last step that had a record.
};

}  // namespace muster::service
