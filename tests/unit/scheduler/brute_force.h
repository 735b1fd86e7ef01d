// Random small clusters and requests, and an account of what fits that shares no code with the
// scheduler: it tries every node and device for every bundle.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/scheduler.h"

namespace muster::scheduler {

class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}

  int Below(int bound) { return static_cast<int>(random_() % bound); }

  std::vector<Node> AnyNodes(int count) {
    std::vector<Node> nodes;
    for (int i = 0; i < count; ++i) {
      Node& node = nodes.emplace_back(Node{std::string(1, 'a' + i), {}, Below(10) == 0});
      node.resources["CPU"] = (2 + Below(6)) * spec::kResourceUnit;
      if (Below(3) > 0) node.resources["GPU"] = (1 + Below(2)) * spec::kResourceUnit;
      if (Below(4) > 0) node.labels["zone"] = Below(2) == 0 ? "x" : "y";
    }
    return nodes;
  }

  protocol::ReservationRequest AnyRequest(Epoch epoch, int most_bundles) {
    protocol::ReservationRequest request{.epoch = epoch, .group = Below(2) == 0 ? "g" : "h"};
    request.max_per_node = Below(4) == 0 ? 1 + Below(2) : 0;
    request.strategy = static_cast<spec::Strategy>(Below(4));
    for (int count = Below(3); count > 0; --count) request.tiers.push_back(AnySelector(2));
    if (Below(3) == 0) request.avoid = std::string(1, 'a' + Below(3));
    for (int count = 1 + Below(most_bundles), member = 0; count > 0; --count, member += Below(2)) {
      const bool same_again = !request.bundles.empty() && Below(3) == 0;
      protocol::Bundle bundle = same_again ? request.bundles.back() : AnyBundle();
      bundle.member = member;
      request.bundles.push_back(bundle);
    }
    return request;
  }

 private:
  spec::Selector AnySelector(int one_in) {
    if (Below(one_in) > 0) return {};
    return {{"zone", {Below(2) == 0 ? "x" : "y"}, Below(2) == 0}};
  }

  protocol::Bundle AnyBundle() {
    protocol::Bundle bundle{.selector = AnySelector(6)};
    if (Below(5) > 0) bundle.resources["CPU"] = (1 + Below(3)) * spec::kResourceUnit;
    if (Below(2) == 0) {
      bundle.resources["GPU"] =
          std::vector{3'000, 3'000, 4'000, 4'000, 6'000, 10'000, 20'000}[Below(7)];
    }
    return bundle;
  }

  std::mt19937 random_;
};

class BruteForce {
 public:
  BruteForce(std::vector<Node> nodes, std::vector<Share> booked)
      : nodes_(std::move(nodes)), shares_(std::move(booked)), booked_(shares_.size()) {}

  bool Fits(const protocol::ReservationRequest& request, const spec::Selector& tier) {
    const std::size_t next = shares_.size() - booked_;
    if (next == request.bundles.size()) return true;
    for (const Node& node : nodes_) {
      for (const std::vector<int>& gpus : {std::vector<int>{}, {0}, {1}, {0, 1}}) {
        const bool fits = Put(request, tier, node, gpus) && Fits(request, tier);
        shares_.pop_back();
        if (fits) return true;
      }
    }
    return false;
  }

  // The first tier in which it fits.
  std::optional<spec::Selector> TierFor(const protocol::ReservationRequest& request) {
    for (const auto& tier :
         request.tiers.empty() ? std::vector<spec::Selector>(1) : request.tiers) {
      if (Fits(request, tier)) return tier;
    }
    return std::nullopt;
  }

  bool Allows(const protocol::ReservationRequest& request, const spec::Selector& tier,
              const std::vector<Share>& shares) {
    const bool allowed = shares.size() == request.bundles.size() &&
                         std::ranges::all_of(shares, [&](const Share& share) {
                           const Node& node = *std::ranges::find(nodes_, share.node, &Node::name);
                           return Put(request, tier, node, share.gpus) && shares_.back() == share;
                         });
    shares_.resize(booked_);
    return allowed;
  }

 private:
  // Adds the next bundle's share, and tells whether it keeps every rule.
  bool Put(const protocol::ReservationRequest& request, const spec::Selector& tier,
           const Node& node, const std::vector<int>& gpus) {
    const std::size_t index = shares_.size() - booked_;
    const protocol::Bundle& bundle = request.bundles[index];
    const bool runner = index == 0 || request.bundles[index - 1].member != bundle.member;
    shares_.push_back({node.name, request.group, bundle.resources, gpus, runner});

    const auto holds = [&](const spec::LabelTerm& term) { return spec::Holds(term, node.labels); };
    const auto devices = (AmountOf(bundle.resources, "GPU") + 9'999) / 10'000;
    if (std::ssize(gpus) != devices || node.draining) return false;
    if (!std::ranges::all_of(tier, holds) || !std::ranges::all_of(bundle.selector, holds)) {
      return false;
    }
    const auto here =
        std::ranges::count(shares_.begin() + booked_, shares_.end(), node.name, &Share::node);
    if (request.strategy == spec::Strategy::kStrictSpread && here > 1) return false;
    if (request.strategy == spec::Strategy::kStrictPack && std::cmp_less_equal(here, index))
      return false;
    return WithinLimits(node, request.group, runner ? request.max_per_node : 0);
  }

  [[nodiscard]] bool WithinLimits(const Node& node, const std::string& group, int cap) const {
    std::int64_t cpus = 0;
    std::map<int, std::int64_t> devices;
    int runners = 0;
    for (const Share& share : shares_) {
      if (share.node != node.name) continue;
      cpus += AmountOf(share.resources, "CPU");
      runners += share.runner && share.group == group ? 1 : 0;
      for (const int gpu : share.gpus) {
        devices[gpu] += AmountOf(share.resources, "GPU") / std::ssize(share.gpus);
        if (devices[gpu] > 10'000 || gpu * 10'000 >= AmountOf(node.resources, "GPU")) return false;
      }
    }
    return cpus <= AmountOf(node.resources, "CPU") && (cap == 0 || runners <= cap);
  }

  std::vector<Node> nodes_;
  std::vector<Share> shares_;  // What is booked, then what has been put.
  std::size_t booked_;
};

}  // namespace muster::scheduler
