// The shell around a Lifecycle: it listens for orders, carries out actions and sends reports.
#pragma once

#include <memory>
#include <optional>

#include "net/link.h"
#include "protocol/layout.h"
#include "runner/lifecycle.h"
#include "runner/output.h"
#include "runner/output_feed.h"
#include "runner/process_tree.h"
#include "runner/workload.h"

namespace muster::runner {

// Runs until SIGTERM, which kills the tree at once and then stops the loop.
class Runner {
 public:
  Runner(net::Loop& loop, protocol::RunnerBootstrap bootstrap);

 private:
  void Observe(const Event& event);
  void Advance();
  void Perform(const Action& action);
  void Launch(const protocol::Orders& orders);
  void OnPrinted(std::string_view bytes);
  void Publish();
  void OnTreeGone(const std::string& how);
  void Quit();

  net::Loop& loop_;
  protocol::RunnerBootstrap bootstrap_;
  protocol::Layout layout_;
  Lifecycle lifecycle_;
  protocol::Report published_;
  bool quitting_ = false;

  OutputFeed feed_;
  ProcessTree tree_;
  std::optional<Output> output_;
  std::unique_ptr<Workload> workload_;
  net::Timer deadline_;
  net::Timer feed_pause_;
  net::LinkServer server_;
};

}  // namespace muster::runner
