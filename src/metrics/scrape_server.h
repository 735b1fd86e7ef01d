// The metrics port. It has GET /metrics and nothing else, and needs no token.
#pragma once

#include <ctime>
#include <functional>
#include <string>
#include <vector>

#include "net/http_server.h"

namespace muster::metrics {

// Scrapes that come together share one collection, which begins after the last of them came. The
// operator rests between collections, so no stranger can keep it busy.
class ScrapeServer {
 public:
  using OnText = std::function<void(std::string)>;
  using Collect = std::function<void(OnText)>;  // Calls back once, within seconds.

  ScrapeServer(net::Loop& loop, Fd listener, Collect collect);

 private:
  void Handle(net::Respond respond);
  void CollectSoon();
  void Answer(std::string text);

  net::Loop& loop_;
  Collect collect_;
  std::vector<net::Respond> waiting_;
  std::vector<net::Respond> being_served_;
  std::clock_t cpu_at_start_ = 0;
  Time rested_at_;
  net::Timer rest_;
  net::HttpServer server_;
};

}  // namespace muster::metrics
