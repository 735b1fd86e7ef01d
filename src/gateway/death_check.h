// Finds out whether a replica has died, by opening a connection and sending nothing.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <utility>

#include "gateway/upstream.h"

namespace muster::gateway {

// A dying process closes its sockets one by one, so it may still take the connection, and then
// resets it. A living one keeps it.
class DeathCheck final : private Upstream::User {
 public:
  // Called once, and not before the constructor returns. It may destroy the check.
  using OnVerdict = std::function<void(bool dead)>;

  DeathCheck(UpstreamPool& pool, const Replica& replica, OnVerdict on_verdict)
      : on_verdict_(std::move(on_verdict)), upstream_(pool.Probe(replica, *this)) {}
  DeathCheck(const DeathCheck&) = delete;

  // Call it before destroying the check, unless the poller is being destroyed too.
  void Close() {
    if (upstream_ != nullptr) std::exchange(upstream_, nullptr)->Close();
  }

  // If not, no verdict will come.
  [[nodiscard]] bool started() const { return upstream_ != nullptr; }

 private:
  [[nodiscard]] bool WantsReply() const override { return true; }
  std::size_t OnReplyBytes(std::string_view bytes) override { return bytes.size(); }
  void OnRequestWritten() override {}
  void OnUpstreamEnd() override {
    std::exchange(on_verdict_, nullptr)(!upstream_->ended_cleanly());
  }

  OnVerdict on_verdict_;
  Upstream* upstream_;
};

}  // namespace muster::gateway
