// When each application next has something to do, on one timer.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "base/time.h"

namespace muster::gateway {

class Application;

class Agenda {
 public:
  explicit Agenda(std::function<void(Time)> wake_at) : wake_at_(std::move(wake_at)) {}

  // Replaces the application's entry. No time removes it.
  void Set(Application& app, std::optional<Time> time);

  // For when the timer has fired. Removes and returns an application that is due. Once there is
  // none, it sets the timer for the next.
  Application* TakeDue(Time now);

 private:
  using Entries = std::multimap<Time, Application*>;

  void WakeBy(Time time);

  std::function<void(Time)> wake_at_;
  std::optional<Time> wake_time_;
  Entries entries_;
  std::map<const Application*, Entries::iterator> entry_of_;
};

}  // namespace muster::gateway
