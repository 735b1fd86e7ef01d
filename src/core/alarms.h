// The times at which gangs need looking at again. Each has at most one.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/ids.h"
#include "base/time.h"

namespace muster::core {

class Alarms {
 public:
  // An earlier alarm stays: whoever is woken by it asks again for the later ones.
  void Set(Epoch epoch, Time time) {
    if (const auto set = times_.find(epoch); set != times_.end() && set->second <= time) return;
    Clear(epoch);
    times_.emplace(epoch, time);
    queue_.emplace(time, epoch);
  }

  void Clear(Epoch epoch) {
    if (auto entry = times_.extract(epoch)) queue_.erase({entry.mapped(), epoch});
  }

  [[nodiscard]] std::optional<Time> Next() const {
    return queue_.empty() ? std::nullopt : std::optional(queue_.begin()->first);
  }

  std::optional<Epoch> TakeDue(Time now) {
    if (queue_.empty() || queue_.begin()->first > now) return std::nullopt;
    const Epoch epoch = queue_.begin()->second;
    Clear(epoch);
    return epoch;
  }

 private:
  std::map<Epoch, Time> times_;
  std::set<std::pair<Time, Epoch>> queue_;
};

}  // namespace muster::core
