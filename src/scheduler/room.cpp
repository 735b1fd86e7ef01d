#include "scheduler/room.h"

#include <algorithm>

namespace muster::scheduler {
namespace {

using spec::kResourceUnit;

template <typename Key>
void AddTo(std::map<Key, std::int64_t>& amounts, const Key& key, std::int64_t amount) {
  amounts[key] += amount;
  if (amounts[key] == 0) amounts.erase(key);
}

}  // namespace

std::int64_t AmountOf(const spec::Resources& resources, const std::string& name) {
  const auto found = resources.find(name);
  return found == resources.end() ? 0 : found->second;
}

int NodeRoom::RunnersOf(const std::string& group) const {
  return static_cast<int>(AmountOf(runners_by_group_, group));
}

std::optional<std::string> NodeRoom::Lacks(const spec::Resources& bundle) const {
  for (const auto& [name, amount] : bundle) {
    if (amount > AmountOf(node_.resources, name) - AmountOf(booked_, name)) return name;
    if (name == kGpu && ChooseGpus(amount).empty()) return name;
  }
  return std::nullopt;
}

std::vector<int> NodeRoom::ChooseGpus(std::int64_t amount) const {
  const std::int64_t total = AmountOf(node_.resources, kGpu);
  const std::int64_t each = std::min(amount, kResourceUnit);
  const auto size_of = [&](int index) {
    return std::min(kResourceUnit, total - index * kResourceUnit);
  };
  if (amount == 0) return {};

  std::optional<std::pair<std::int64_t, int>> fullest;
  for (const auto& [index, booked] : gpus_booked_) {
    const std::pair device{size_of(index) - booked, index};
    if (device.first >= amount && (!fullest || device < *fullest)) fullest = device;
  }
  if (fullest) return {fullest->second};

  std::vector<int> chosen;
  for (int index = 0; size_of(index) >= each; ++index) {
    if (!GpuInUse(index)) chosen.push_back(index);
    if (std::ssize(chosen) * each >= amount) return chosen;
  }
  return {};
}

void NodeRoom::Add(const Share& share, int sign) {
  for (const auto& [name, amount] : share.resources) AddTo(booked_, name, sign * amount);
  const std::int64_t each = std::min(AmountOf(share.resources, kGpu), kResourceUnit);
  for (const int index : share.gpus) AddTo(gpus_booked_, index, sign * each);
  AddTo(runners_by_group_, share.group, sign);
}

void Take(Room& room, const std::vector<Share>& shares) {
  for (const Share& share : shares) room.at(share.node).Take(share);
}

void Return(Room& room, const std::vector<Share>& shares) {
  for (const Share& share : shares) room.at(share.node).Return(share);
}

}  // namespace muster::scheduler
