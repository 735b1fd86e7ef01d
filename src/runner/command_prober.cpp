#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "net/http_client.h"
#include "runner/connect_probe.h"
#include "runner/workload.h"

namespace muster::runner {
namespace {

constexpr Duration kFirstPause{5};
constexpr Duration kLongestPause{500};
constexpr std::size_t kMaxReplyBytes = std::size_t{16} << 20;

// The lifecycle times the checks, and a new one ends the last.
constexpr Duration kNoTimeout = std::chrono::days(365);

class CommandProber final : public Workload {
 public:
  CommandProber(net::Loop& loop, net::Address address, const protocol::Orders& orders,
                Observer observer)
      : loop_(loop),
        address_(std::move(address)),
        path_(orders.launch.health_check_path),
        start_probe_timeout_(orders.settings.tuning.health_check_timeout),
        observer_(std::move(observer)),
        began_(loop.Now()),
        next_start_probe_(loop) {
    next_start_probe_.After(kFirstPause, [this] { ProbeStart(); });
  }

  void Configure(const action::Configure& /*configure*/) override {
    Require(false, "a command is never configured");
  }

  void CheckHealth() override {
    Probe([this](std::string error) { observer_(event::Health{std::move(error)}); });
  }

  void Finish(net::Callback done) override {
    next_start_probe_.Cancel();
    call_.reset();
    connect_.reset();
    done();
  }

 private:
  void ProbeStart() {
    next_start_probe_.After(start_probe_timeout_, [this] {
      ProbeStart();
      observer_(event::Health{Subject() + " got no answer within health_check_timeout_s"});
    });
    Probe([this](std::string error) {
      next_start_probe_.Cancel();
      if (error.empty()) return observer_(event::Ready{});
      // So a start is noticed within a tenth of the time that it took.
      const Duration pause = std::clamp((loop_.Now() - began_) / 10, kFirstPause, kLongestPause);
      next_start_probe_.After(pause, [this] { ProbeStart(); });
      observer_(event::Health{std::move(error)});
    });
  }

  void Probe(const std::function<void(std::string)>& on_done) {
    if (path_.empty()) {
      connect_.emplace(loop_, address_, [this, on_done](const std::string& error) {
        on_done(error.empty() ? "" : fmt::format("{} failed: {}", Subject(), error));
      });
      return;
    }
    call_.emplace(loop_,
                  net::HttpCallOptions{.address = address_,
                                       .target = path_,
                                       .timeout = kNoTimeout,
                                       .max_reply_bytes = kMaxReplyBytes},
                  [this, on_done](const net::HttpReply& reply) { on_done(FaultIn(reply)); });
  }

  [[nodiscard]] std::string FaultIn(const net::HttpReply& reply) const {
    if (reply.status >= 200 && reply.status < 400) return "";
    if (reply.status == 0) return fmt::format("{} failed: {}", Subject(), reply.body);
    return fmt::format("{} gave status {}", Subject(), reply.status);
  }

  [[nodiscard]] std::string Subject() const {
    return fmt::format("{} $(HOST):$(PORT), which is {},",
                       path_.empty() ? "connecting to" : "GET " + path_ + " on",
                       net::ToString(address_));
  }

  net::Loop& loop_;
  net::Address address_;
  std::string path_;
  Duration start_probe_timeout_;
  Observer observer_;
  Time began_;
  net::Timer next_start_probe_;
  std::optional<net::HttpCall> call_;
  std::optional<ConnectProbe> connect_;
};

class TrustedCommand final : public Workload {
 public:
  TrustedCommand(net::Loop& loop, Observer observer)
      : observer_(std::move(observer)), answer_(loop) {
    answer_.After(Duration::zero(), [this] { observer_(event::Ready{}); });
  }

  void Configure(const action::Configure& /*configure*/) override {
    Require(false, "a command is never configured");
  }

  void CheckHealth() override {
    answer_.After(Duration::zero(), [this] { observer_(event::Health{}); });
  }

  void Finish(net::Callback done) override {
    answer_.Cancel();
    done();
  }

 private:
  Observer observer_;
  net::Timer answer_;
};

}  // namespace

std::unique_ptr<Workload> TrustCommand(net::Loop& loop, Workload::Observer observer) {
  return std::make_unique<TrustedCommand>(loop, std::move(observer));
}

std::unique_ptr<Workload> ProbeCommand(net::Loop& loop, net::Address address,
                                       const protocol::Orders& orders,
                                       Workload::Observer observer) {
  return std::make_unique<CommandProber>(loop, std::move(address), orders, std::move(observer));
}

}  // namespace muster::runner
