#include "scheduler/claim.h"

#include <algorithm>
#include <utility>

#include "scheduler/search.h"

namespace muster::scheduler {
namespace {

// What has to come free on one node to be of use.
std::vector<Lot> PiecesOf(const Demand& demand) {
  if (demand.strategy == spec::Strategy::kStrictPack) return {demand.Merged()};
  return demand.lots;
}

// While the search runs in the cleared room, this follows it in the present one.
class GatheringTaste final : public Taste {
 public:
  GatheringTaste(const Demand& demand, Room& present, NodeSet favoured)
      : present_(present), favoured_(std::move(favoured)), size_(demand.size()) {
    if (demand.strategy == spec::Strategy::kStrictPack) whole_ = demand.Merged().resources;
  }

  void Narrow(NodeSet& nodes, std::span<const Lot* const> left, const Tally& /*used*/) override {
    const spec::Resources& piece = whole_ ? *whole_ : left.front()->resources;
    if (Prefer(nodes, present_.With(Gauge::kOnePiece, piece))) return;
    Prefer(nodes, favoured_);
    constexpr int kGrades = 8;
    for (int grade = 0; grade <= kGrades; ++grade) {
      for (const auto& [name, amount] : piece) {
        const std::int64_t part = std::max<std::int64_t>(amount / kGrades * grade, 1);
        Prefer(nodes, present_.With(Gauge::kFree, {{name, part}}));
      }
    }
  }

  void OnPut(NodeIndex node, const Share& share) override {
    Share& held = held_.emplace_back(share);
    held.runner = false;
    const auto free_now = present_[node].GpuChoices(AmountOf(share.resources, kGpu));
    if (!free_now.empty()) held.gpus = free_now.front();
    for (auto& [name, amount] : held.resources) {
      // What is not free needs no holding yet, and many claims on it would overflow.
      const std::int64_t free = present_[node].Read(Gauge::kFree, name);
      if (name != kGpu) amount = std::clamp<std::int64_t>(free, 0, amount);
    }
    present_.Add(held, 1);
    if (held_.size() == size_) complete_ = held_;
  }

  void OnTakenUp(NodeIndex /*node*/, const Share& /*share*/) override {
    present_.Add(held_.back(), -1);
    held_.pop_back();
  }

  [[nodiscard]] const std::vector<Share>& complete() const { return complete_; }

 private:
  Room& present_;
  NodeSet favoured_;
  std::size_t size_;
  std::optional<spec::Resources> whole_;
  std::vector<Share> held_;
  std::vector<Share> complete_;
};

}  // namespace

std::vector<Share> Claim::Stake(const Demand& demand, Room& present, Room& cleared) const {
  NodeSet favoured = present.None();
  for (const NodeName& name : favoured_) {
    if (const auto node = present.Find(name)) favoured.set(*node);
  }
  GatheringTaste taste(demand, present, std::move(favoured));
  for (const spec::Selector& tier : demand.tiers) {
    if (Search(demand, demand.strategy, cleared.Matching(tier), cleared, taste).shares) break;
  }
  return taste.complete();
}

void Claim::NoteRelease(const Demand& demand, const std::vector<Share>& released,
                        const Room& room) {
  const std::vector<Lot> pieces = PiecesOf(demand);
  for (const Share& share : released) {
    const NodeRoom& node = room[*room.Find(share.node)];
    const auto was_lacking = [&](const auto& freed) {
      return std::ranges::any_of(pieces, [&](const Lot& piece) {
        return AmountOf(piece.resources, freed.first) > node.Read(Gauge::kOnePiece, freed.first);
      });
    };
    if (std::ranges::none_of(share.resources, was_lacking)) continue;
    turning_over_.insert(share.node);
    ++releases_;
  }
  if (releases_ < next_turn_at_) return;
  favoured_ = std::exchange(turning_over_, {});
  next_turn_at_ = 2 * releases_;
}

}  // namespace muster::scheduler
