#include "metrics/scrape_server.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "metrics/exposition.h"

namespace muster::metrics {
namespace {

// Each may hold a copy of the text.
constexpr std::size_t kMostScrapers = 32;

// The rest is in proportion to the CPU time of the collection before it, within these.
constexpr int kRestPerWork = 3;
constexpr Duration kShortestRest{100};
constexpr Duration kLongestRest = std::chrono::seconds(3);

std::optional<net::HttpResponse> ScreenScrape(const net::HttpRequest& request) {
  const std::string_view target = request.target;
  if (target.substr(0, target.find('?')) != "/metrics") {
    return net::HttpResponse{.status = 404, .body = "This port has only /metrics.\n"};
  }
  if (request.method == "GET" || request.method == "HEAD") return std::nullopt;
  return net::HttpResponse{
      .status = 405, .body = "/metrics can only be read.\n", .headers = {{"Allow", "GET, HEAD"}}};
}

}  // namespace

ScrapeServer::ScrapeServer(net::Loop& loop, Fd listener, Collect collect)
    : loop_(loop),
      collect_(std::move(collect)),
      rest_(loop),
      server_(loop, std::move(listener),
              {.screen = ScreenScrape,
               .handle = [this](const net::HttpRequest&,
                                net::Respond respond) { Handle(std::move(respond)); },
               .max_connections = kMostScrapers}) {}

void ScrapeServer::Handle(net::Respond respond) {
  if (waiting_.size() >= kMostScrapers) {
    return respond({.status = 503, .body = "Too many scrapes are waiting.\n"});
  }
  waiting_.push_back(std::move(respond));
  CollectSoon();
}

void ScrapeServer::CollectSoon() {
  if (waiting_.empty() || !being_served_.empty() || rest_.pending()) return;
  rest_.After(std::max(rested_at_ - loop_.Now(), Duration::zero()), [this] {
    being_served_ = std::exchange(waiting_, {});
    cpu_at_start_ = std::clock();
    collect_([this](std::string text) { Answer(std::move(text)); });
  });
}

void ScrapeServer::Answer(std::string text) {
  const net::HttpResponse response{.content_type = std::string(kTextType),
                                   .body = std::move(text),
                                   .headers = {{"X-Content-Type-Options", "nosniff"}}};
  for (const net::Respond& respond : std::exchange(being_served_, {})) respond(response);
  const Duration work =
      FromSeconds(static_cast<double>(std::clock() - cpu_at_start_) / CLOCKS_PER_SEC);
  rested_at_ = loop_.Now() + std::clamp(kRestPerWork * work, kShortestRest, kLongestRest);
  CollectSoon();
}

}  // namespace muster::metrics
