#include "scheduler/node_room.h"

#include <algorithm>
#include <utility>

namespace muster::scheduler {
namespace {

using spec::kResourceUnit;

template <typename Key>
void Adjust(std::map<Key, std::int64_t>& amounts, const Key& key, std::int64_t amount) {
  amounts[key] += amount;
  if (amounts[key] == 0) amounts.erase(key);
}

std::int64_t DevicesFor(std::int64_t amount) { return (amount - 1) / kResourceUnit + 1; }

}  // namespace

std::int64_t AmountOf(const spec::Resources& resources, const std::string& name) {
  const auto found = resources.find(name);
  return found == resources.end() ? 0 : found->second;
}

std::int64_t CappedSum(std::int64_t one, std::int64_t other) {
  return one + std::min(other, INT64_MAX - one);
}

NodeRoom::NodeRoom(Node node) : node_(std::move(node)) {
  node_.labels[std::string(spec::kNodeIdLabel)] = node_.name;
}

std::int64_t NodeRoom::Read(Gauge gauge, const std::string& resource) const {
  const std::int64_t total = AmountOf(node_.resources, resource);
  if (gauge == Gauge::kTotal) return total;
  const std::int64_t free = total - AmountOf(booked_, resource);
  if (gauge == Gauge::kFree || resource != kGpu) return free;

  std::int64_t most = gauge == Gauge::kOnePiece ? WholeGpus() * kResourceUnit : 0;
  for (const auto& [index, left] : PartGpus()) most = std::max(most, left);
  return std::min(most, free);
}

int NodeRoom::Seats(const spec::Resources& bundle, int limit) const {
  std::int64_t seats = limit;
  for (const auto& [name, amount] : bundle) {
    seats = std::min(seats, Read(Gauge::kFree, name) / amount);
  }
  if (const std::int64_t amount = AmountOf(bundle, kGpu); amount > 0) {
    std::int64_t on_devices = amount < kResourceUnit ? WholeGpus() * (kResourceUnit / amount)
                                                     : WholeGpus() / DevicesFor(amount);
    for (const auto& [index, left] : PartGpus()) on_devices += left / amount;
    seats = std::min(seats, on_devices);
  }
  return static_cast<int>(std::max<std::int64_t>(seats, 0));
}

std::vector<std::vector<int>> NodeRoom::GpuChoices(std::int64_t amount) const {
  if (amount == 0) return {{}};
  std::map<std::int64_t, int> by_what_is_left;
  for (const auto& [index, left] : PartGpus()) {
    if (left >= amount) by_what_is_left.emplace(left, index);
  }
  std::vector<std::vector<int>> choices;
  choices.reserve(by_what_is_left.size() + 1);
  for (const auto& [left, index] : by_what_is_left) choices.push_back({index});

  if (WholeGpus() >= DevicesFor(amount)) {
    std::vector<int>& whole = choices.emplace_back();
    for (int index = 0; std::ssize(whole) < DevicesFor(amount); ++index) {
      if (!gpus_booked_.contains(index)) whole.push_back(index);
    }
  }
  return choices;
}

std::map<int, std::int64_t> NodeRoom::PartGpus() const {
  const std::int64_t total = AmountOf(node_.resources, kGpu);
  std::map<int, std::int64_t> parts;
  if (total % kResourceUnit != 0) parts.emplace(total / kResourceUnit, total % kResourceUnit);
  for (const auto& [index, booked] : gpus_booked_) {
    const std::int64_t left = std::min(kResourceUnit, total - index * kResourceUnit) - booked;
    if (left > 0) {
      parts[index] = left;
    } else {
      parts.erase(index);
    }
  }
  return parts;
}

std::int64_t NodeRoom::WholeGpus() const {
  const std::int64_t devices = AmountOf(node_.resources, kGpu) / kResourceUnit;
  return devices - std::ranges::count_if(gpus_booked_,
                                         [&](const auto& used) { return used.first < devices; });
}

void NodeRoom::Add(const Share& share, int sign) {
  for (const auto& [name, amount] : share.resources) Adjust(booked_, name, sign * amount);
  const std::int64_t each = std::min(AmountOf(share.resources, kGpu), kResourceUnit);
  for (const int index : share.gpus) Adjust(gpus_booked_, index, sign * each);
}

}  // namespace muster::scheduler
