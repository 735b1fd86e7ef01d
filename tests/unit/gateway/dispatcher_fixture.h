// A dispatcher on virtual time, whose active cluster is "main".
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "gateway/dispatcher.h"

namespace muster::gateway {

class Request final : public Ticket {
 public:
  explicit Request(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] std::string_view path() const override { return path_; }
  void OnRerouted(const RouteMatch& match) override { new_prefix = match.prefix; }
  void OnAssigned(const Replica& /*replica*/) override {}
  void OnRejected(std::string_view reason) override { rejection = reason; }

  // Of its replica, or 0.
  [[nodiscard]] Epoch epoch() const { return replica() == nullptr ? 0 : replica()->epoch; }

  std::string new_prefix;
  std::string rejection;

 private:
  std::string path_;
};

class DispatcherTest : public testing::Test {
 protected:
  DispatcherTest() { Split({.active = "main"}); }

  void Split(const protocol::Split& split) { dispatcher.SetSplit(split, now); }

  // Each epoch is one replica of every application, in the slot of its position.
  [[nodiscard]] protocol::RouteUpdate Routes(const std::vector<Epoch>& epochs, int room = 1,
                                             const ClusterId& cluster = "main") const {
    protocol::RouteUpdate update{.cluster = cluster, .complete = true, .apps = apps};
    for (const protocol::AppRoute& route : apps) {
      for (int slot = 0; const Epoch epoch : epochs) {
        update.slots.push_back({.app = route.app,
                                .slot = slot++,
                                .epoch = epoch,
                                .endpoints = {{.max_ongoing_requests = room}},
                                .deployment = route.deployment});
      }
    }
    return update;
  }

  void Route(const std::vector<Epoch>& epochs, int room = 1, const ClusterId& cluster = "main") {
    dispatcher.Apply(Routes(epochs, room, cluster), now);
  }

  Request& Submit(const std::string& path = "/") {
    Request& request = requests.emplace_back(path);
    if (const auto destination = dispatcher.Choose(path)) {
      dispatcher.Submit(request, *destination, now);
    } else {
      request.rejection = "no route";
    }
    return request;
  }

  void Serve(Request& request) const { Dispatcher::Finish(request, Outcome::kServed, now); }

  // Returns how long that was.
  Duration WaitForWake() {
    const Duration waited = std::exchange(wake_time, std::nullopt).value_or(now) - now;
    now += waited;
    dispatcher.Wake(now);
    return waited;
  }

  void Pass(Duration duration) {
    const Time end = now + duration;
    while (wake_time && *wake_time <= end) WaitForWake();
    now = end;
  }

  [[nodiscard]] std::vector<Epoch> Draining(const ClusterId& cluster) const {
    return dispatcher.Find(cluster)->Draining();
  }

  std::vector<protocol::AppRoute> apps = {{.prefix = "/", .app = "a"}};
  std::deque<Request> requests;
  Time now;
  std::optional<Time> wake_time;
  std::vector<Epoch> retired;
  int drained = 0;
  std::vector<std::pair<ClusterId, protocol::LoadReport>> loads;
  Dispatcher dispatcher{{
      .on_retired = [this](const Replica& replica) { retired.push_back(replica.epoch); },
      .on_drained = [this](const ClusterId&) { ++drained; },
      .on_load = [this](const auto& id, const auto& report) { loads.emplace_back(id, report); },
      .wake_at = [this](Time time) { wake_time = time; },
  }};
};

}  // namespace muster::gateway
