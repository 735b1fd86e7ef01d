// `muster events`.
#include <thread>

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/following.h"
#include "cli/json_text.h"
#include "cli/log_text.h"
#include "cli/terminal.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

std::string FetchEvents(const Client& client, const std::string& query) {
  const std::string target = MusterRoute("/events?" + query);
  try {
    return client.Get(target);
  } catch (const NotFound&) {
    std::this_thread::sleep_for(kAccessLogLag);  // The request may have ended only just now.
    return client.Get(target);
  }
}

void ShowEvents(const Client& client, const WatchArguments& arguments) {
  const std::string filters = FilterQuery(arguments);
  std::string start = arguments.tail ? fmt::format("tail={}", *arguments.tail) : "";
  if (arguments.json && !arguments.follow) {
    return Print(PrettyJson(FetchEvents(client, filters + start)));
  }
  bool has_printed = false;
  const auto print_news = [&] {
    for (bool more = true; more;) {
      const auto page = api::Decode<api::Events>(FetchEvents(client, filters + start));
      for (const api::Event& event : page.events) {
        Print(arguments.json ? EventJson(event) : EventText(event));
        has_printed = true;
      }
      start = "after=" + service::EncodeForUrl(page.cursor);
      more = page.more;
    }
  };
  if (arguments.follow) return Follow(client, print_news);
  print_news();
  // No error, since a healthy rank has no events. But neither has a misspelt name.
  if (!has_printed && !filters.empty()) {
    PrintNotice(Severity::kInfo, "no event matches. `muster status` has the names");
  }
}

}  // namespace

void AddEventsCommand(Command& root) {
  Command& events = root.AddCommand("events", "Show what the operator and controllers did and saw");
  auto& arguments = events.Own<WatchArguments>();
  AddWatchOptions(events, arguments);
  events.Add({"--request-id", &arguments.request_id, "Only what happened around this request",
              Value::kText, "ID"});
  events.Add({"-n,--tail", &arguments.tail, "Only the latest events [1000]", Value::kCount});
  events.notes =
      R"(--request-id finds the request in the access log. It gives the events of its application
and of the whole service, from a minute before it began until a minute after it ended.)";
  events.examples = {"muster events --follow", "muster events chat --deployment Model --rank 2",
                     "muster events --request-id 0b6e1f0c-52d3-4c7e-9d55-1a2b3c4d5e6f --json"};
  events.CallsMuster([&](const Client& client) { ShowEvents(client, arguments); });
}

}  // namespace muster::cli
