#include "pod_operator/pod_views.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "kube/names.h"
#include "kube/reading.h"
#include "spec/quantity.h"

namespace muster::service {
namespace {

void AddAmount(const std::string& resource, std::int64_t amount,
               std::map<std::string, double>& to) {
  const bool is_shown =
      resource == "cpu" || resource == "memory" || resource.find('/') != std::string::npos;
  if (!is_shown || amount == 0) return;
  const std::string name = resource == "cpu"            ? "CPU"
                           : resource.ends_with("/gpu") ? "GPU"
                                                        : resource;
  to[name] += static_cast<double>(amount) / spec::kResourceUnit;
}

}  // namespace

api::Node NodeViewOf(const kube::Json& node, const PodsByName& pods) {
  using Texts = std::map<std::string, std::string>;
  using Pointer = kube::Json::json_pointer;
  api::Node view{.name = kube::NameOf(node),
                 .labels = node.value(Pointer("/metadata/labels"), Texts()),
                 .draining = kube::IsDraining(node)};
  for (const auto& [resource, quantity] : node.value(Pointer("/status/allocatable"), Texts())) {
    AddAmount(resource, spec::ParseQuantity(quantity).value_or(0), view.resources);
  }
  for (const auto& [name, pod] : pods) {
    if (pod.role != kube::role::kReplica || pod.node != view.name) continue;
    ++view.replicas;
    for (const auto& [resource, amount] : pod.requests) AddAmount(resource, amount, view.used);
  }
  return view;
}

// The timestamps have a fixed width, so they compare as text.
api::LogText LogTextAfter(const std::string& cursor, std::string_view stamped) {
  api::LogText piece{.cursor = cursor};
  const bool was_cut = stamped.size() >= kMaxPodLogBytes;
  for (auto end = stamped.find('\n'); end != std::string_view::npos; end = stamped.find('\n')) {
    const std::string_view line = stamped.substr(0, end + 1);
    stamped.remove_prefix(end + 1);
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos || line.substr(0, space) <= cursor) continue;
    if (piece.text.size() >= kMaxPodLogBytes && line.substr(0, space) > piece.cursor) break;
    piece.text += line.substr(space + 1);
    piece.cursor = std::max(piece.cursor, std::string(line.substr(0, space)));
  }
  piece.more = was_cut && piece.cursor != cursor;
  return piece;
}

std::string LastStampOf(std::string_view stamped) {
  return LogTextAfter("", LastLinesOf(stamped.substr(0, stamped.rfind('\n') + 1), 1)).cursor;
}

bool IsTimestamp(const std::string& cursor) { return cursor.find('T') != std::string::npos; }

std::string LastLinesOf(std::string_view text, std::size_t count) {
  std::size_t start = text.size();
  for (; count > 0 && start > 0; --count) start = text.substr(0, start - 1).rfind('\n') + 1;
  return std::string(text.substr(start));
}

// A place is an event's time and its number among those of that time, in a width that sorts.
api::Events SelectEvents(const std::deque<api::Event>& events, const LogQuery& query) {
  EventPlaces places = ParseEventCursor(query.after.value_or(""));
  std::map<std::pair<std::string, double>, int> seen_at;
  api::Events page;
  for (const api::Event& event : events) {
    std::string place =
        fmt::format("{:015.3f}-{:04}", event.time, ++seen_at[{event.cluster, event.time}]);
    if (place <= places[event.cluster]) continue;
    places[event.cluster] = std::move(place);
    if (query.Wants(event)) page.events.push_back(event);
  }
  KeepLatest(page.events, query.EventLimit());
  page.cursor = EventCursorOf(places);
  return page;
}

}  // namespace muster::service
