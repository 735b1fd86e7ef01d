// The shell around a Lifecycle: it takes orders, carries out actions and makes reports.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "net/loop.h"
#include "protocol/layout.h"
#include "runner/lifecycle.h"
#include "runner/oom_watch.h"
#include "runner/output.h"
#include "runner/output_feed.h"
#include "runner/process_tree.h"
#include "runner/workload.h"

namespace muster::runner {

class Runner {
 public:
  struct Hooks {
    std::function<void(const protocol::Report&)> on_report;  // On every change.
    // The orders to launch by. If it throws Error, the launch fails with that reason.
    std::function<protocol::Orders(const protocol::Orders&)> prepare = std::identity();
    Output::Listener echo;  // Gets all that goes to the log. May be empty.
  };

  Runner(net::Loop& loop, protocol::RunnerBootstrap bootstrap, Hooks hooks);

  void Obey(const protocol::Orders& orders);

  // Each ends the process unasked, and reports `reason` as its failure unless it was ending anyway.
  void Stop(Duration within, std::string reason);
  void Kill(std::string reason);

  // Kills the tree, reports nothing, and then stops the loop.
  void Quit();

  [[nodiscard]] const protocol::Report& report() const { return published_; }

 private:
  void Observe(const Event& event);
  void Advance();
  void Perform(const Action& action);
  void OpenOutput(const protocol::Orders& orders);
  void Launch(const protocol::Orders& orders);
  void WatchMemory();
  void OnPrinted(std::string_view bytes);
  void Publish();
  void OnTreeGone(const std::string& how);

  net::Loop& loop_;
  protocol::RunnerBootstrap bootstrap_;
  Hooks hooks_;
  protocol::Layout layout_;
  Lifecycle lifecycle_;
  protocol::Report published_;
  std::string stop_reason_;
  bool quitting_ = false;

  OutputFeed feed_;
  ProcessTree tree_;
  std::optional<Output> output_;
  std::unique_ptr<Workload> workload_;
  net::Timer deadline_;
  net::Timer feed_pause_;
  OomWatch oom_watch_;
  net::Timer next_sample_{loop_};
};

}  // namespace muster::runner
