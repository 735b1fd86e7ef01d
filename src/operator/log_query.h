// What a call for logs or events asks for, on either platform. Bad input throws Refusal.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "operator/api_types.h"
#include "operator/request_lines.h"

namespace muster::service {

struct LogQuery {
  // These let all pass if they are absent.
  std::optional<std::string> app;
  std::optional<std::string> deployment;
  std::optional<std::string> replica;
  std::optional<std::string> cluster;
  std::optional<int> rank;
  std::optional<std::string> request_id;

  std::optional<std::size_t> tail;
  std::string cursor;                // In one log.
  bool whole_lines = false;          // Leave out a last line that is still being written.
  std::optional<std::string> after;  // A cursor among the events.

  // For events, what the access log has under `request_id`. See Locate.
  std::optional<LoggedRequest> request;

  static LogQuery Of(const std::map<std::string, std::string>& query);

  // Sets `request`, or refuses if `found` is empty.
  void Locate(std::optional<LoggedRequest> found);

  [[nodiscard]] bool Wants(const api::LogInfo& log) const;
  [[nodiscard]] bool Wants(const api::Event& event) const;

  // Drops the lines of other requests.
  [[nodiscard]] api::LogText Sift(api::LogText piece, LogFormat format) const;

  // How many of the latest events to keep. After a cursor that is all, unless `tail` says.
  [[nodiscard]] std::size_t EventLimit() const;
};

// The place that a reader has reached among the events of each cluster, and of the service itself
// under "". What a place is depends on the platform.
using EventPlaces = std::map<std::string, std::string>;
EventPlaces ParseEventCursor(const std::string& cursor);
std::string EventCursorOf(const EventPlaces& places);

// Sorts the events by time, and keeps the last `limit`.
void KeepLatest(std::vector<api::Event>& events, std::size_t limit);

}  // namespace muster::service
