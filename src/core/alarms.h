// The times at which things need looking at again. Each has at most one.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/time.h"

namespace muster::core {

template <typename Key>
class Alarms {
 public:
  // An earlier alarm stays: whoever is woken by it asks again for the later ones.
  void Set(const Key& key, Time time) {
    if (const auto set = times_.find(key); set != times_.end() && set->second <= time) return;
    Clear(key);
    times_.emplace(key, time);
    queue_.emplace(time, key);
  }

  void Clear(const Key& key) {
    if (auto entry = times_.extract(key)) queue_.erase({entry.mapped(), key});
  }

  [[nodiscard]] std::optional<Time> Next() const {
    return queue_.empty() ? std::nullopt : std::optional(queue_.begin()->first);
  }

  std::optional<Key> TakeDue(Time now) {
    if (queue_.empty() || queue_.begin()->first > now) return std::nullopt;
    Key key = queue_.begin()->second;
    Clear(key);
    return key;
  }

 private:
  std::map<Key, Time> times_;
  std::set<std::pair<Time, Key>> queue_;
};

// The earlier of two times, either of which may be absent.
inline std::optional<Time> Earlier(std::optional<Time> a, std::optional<Time> b) {
  return !a || (b && *b < *a) ? b : a;
}

}  // namespace muster::core
