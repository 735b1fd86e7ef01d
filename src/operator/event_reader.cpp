#include "operator/event_reader.h"

#include <map>
#include <sstream>
#include <utility>

#include "operator/api_views.h"
#include "operator/log_reader.h"

namespace muster::service {
namespace {

std::map<ClusterId, fs::path> EventFiles(const protocol::Layout& layout) {
  std::map<ClusterId, fs::path> files{{"", layout.Events()}};
  for (const fs::path& folder : ClusterLogFolders(layout)) {
    files[folder.filename()] = folder / "events.log";
  }
  return files;
}

std::vector<api::Event> WantedAmong(const std::string& text, const ClusterId& cluster,
                                    const LogQuery& query) {
  std::vector<api::Event> events;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    try {
      api::Event event = ViewOf(protocol::Decode<protocol::Event>(line));
      event.cluster = cluster;
      if (query.Wants(event)) events.push_back(std::move(event));
    } catch (const Error&) {
      continue;  // Cut short by a crash or a full disk.
    }
  }
  return events;
}

std::vector<api::Event> LatestOf(const RotatedLog& log, const ClusterId& cluster,
                                 const LogQuery& query) {
  std::vector<api::Event> latest;
  log.ReadBackwards([&](const std::string& text) {
    const std::vector<api::Event> earlier = WantedAmong(text, cluster, query);
    latest.insert(latest.begin(), earlier.begin(), earlier.end());
    return latest.size() < query.EventLimit();
  });
  return latest;
}

std::optional<LoggedRequest> FindInAccessLog(const protocol::Layout& layout,
                                             const std::string& request_id) {
  std::optional<LoggedRequest> request;
  OpenAccessLog(layout).ReadBackwards([&](const std::string& text) {
    request = FindRequest(text, request_id);
    return !request;
  });
  return request;
}

}  // namespace

api::Events ReadEvents(const protocol::Layout& layout, LogQuery query) {
  if (query.request_id) query.Locate(FindInAccessLog(layout, *query.request_id));
  EventPlaces before = ParseEventCursor(query.after.value_or(""));
  EventPlaces reached;
  api::Events page;
  for (const auto& [cluster, file] : EventFiles(layout)) {
    RotatedLog log(file);
    log.DropUnfinishedLine();
    const api::LogText piece = log.Read(query.after ? before[cluster] : log.End());
    const std::vector<api::Event> events =
        query.after ? WantedAmong(piece.text, cluster, query) : LatestOf(log, cluster, query);
    page.events.insert(page.events.end(), events.begin(), events.end());
    page.more = page.more || piece.more;
    reached[cluster] = piece.cursor;
  }
  KeepLatest(page.events, query.EventLimit());
  page.cursor = EventCursorOf(reached);
  return page;
}

}  // namespace muster::service
