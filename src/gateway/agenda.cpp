#include "gateway/agenda.h"

namespace muster::gateway {

void Agenda::Set(Application& app, std::optional<Time> time) {
  if (const auto old = entry_of_.extract(&app)) entries_.erase(old.mapped());
  if (!time) return;
  entry_of_[&app] = entries_.emplace(*time, &app);
  WakeBy(*time);
}

Application* Agenda::TakeDue(Time now) {
  wake_time_.reset();
  if (entries_.empty()) return nullptr;
  const auto [time, app] = *entries_.begin();
  if (time > now) {
    WakeBy(time);
    return nullptr;
  }
  Set(*app, std::nullopt);
  return app;
}

void Agenda::WakeBy(Time time) {
  if (wake_time_ && *wake_time_ <= time) return;
  wake_time_ = time;
  wake_at_(time);
}

}  // namespace muster::gateway
