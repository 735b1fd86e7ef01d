#include "scheduler/search.h"

#include <algorithm>
#include <map>
#include <utility>

namespace muster::scheduler {
namespace {

using spec::Strategy;

// Puts one bundle down after another, those with the fewest nodes to choose from first.
class Attempt {
 public:
  Attempt(const Demand& demand, Strategy strategy, NodeSet nodes, Room& room, Taste& taste)
      : demand_(demand),
        strategy_(strategy),
        nodes_(std::move(nodes)),
        room_(room),
        taste_(taste),
        used_(room.size()) {}

  Placement Run() {
    Placement placement;
    if (!LineUp()) return placement;
    if (Greedy() || Exhaustive(placement.gave_up)) {
      placement.shares.emplace(demand_.size());
      for (std::size_t i = 0; i < put_.size(); ++i) (*placement.shares)[places_[i]] = put_[i].share;
    }
    TakeUpAll();
    return placement;
  }

 private:
  struct Put {
    NodeIndex node;
    Share share;
  };

  // False if some lot does not fit even on its own.
  bool LineUp() {
    if (strategy_ == Strategy::kStrictPack) {
      nodes_ &= room_.With(Gauge::kFree, demand_.Merged().resources);
      for (const Lot& lot : demand_.lots) nodes_ = OpenTo(demand_, lot, room_, nodes_);
    }
    std::multimap<std::size_t, const Lot*> by_choice;
    for (const Lot& lot : demand_.lots) {
      const NodeSet& open = open_.emplace_back(OpenTo(demand_, lot, room_, nodes_));
      if (SeatsFor(demand_, lot, room_, open) < lot.size()) return false;
      by_choice.emplace(demand_.lots.size() > 1 ? open.count() : 0, &lot);
    }
    for (const auto& [choice, lot] : by_choice) {
      line_.insert(line_.end(), lot->bundles.size(), lot);
      places_.insert(places_.end(), lot->bundles.begin(), lot->bundles.end());
    }
    return true;
  }

  bool Greedy() {
    while (!Done()) {
      const NodeSet candidates = Candidates();
      if (candidates.none()) return false;
      const NodeIndex node = Best(candidates);
      PutDown(node, GpuChoices(node).front());
    }
    return true;
  }

  bool Exhaustive(bool& gave_up) {
    TakeUpAll();
    wanted_ = demand_.Merged().resources;
    if (!EnoughInAll()) return false;
    if (line_.size() <= kMaxSearchedBundles) steps_left_ = kMaxSearchSteps;
    if (Backtrack(room_.None())) return true;
    gave_up = steps_left_ <= 0;
    return false;
  }

  // `futile` are nodes on which an earlier bundle of this lot led nowhere, and so would this one.
  bool Backtrack(NodeSet futile) {
    if (Done()) return true;
    const Lot* lot = &Next();
    if (put_.empty() || line_[put_.size() - 1] != lot) futile.reset();
    // Bundles of the last lot leave each other as many seats wherever they go.
    const bool one_try = lot == line_.back() && !put_.empty();

    for (NodeSet left = Candidates() - futile; left.any() && steps_left_ > 0; left -= futile) {
      const NodeIndex node = Best(left);
      for (std::vector<int>& gpus : GpuChoices(node)) {
        --steps_left_;
        PutDown(node, std::move(gpus));
        if (Backtrack(futile)) return true;
        TakeUp();
        if (one_try) return false;
      }
      futile |= Twins(node, left);
    }
    return false;
  }

  [[nodiscard]] bool EnoughInAll() const {
    NodeSet open = room_.None();
    for (const NodeSet& nodes : open_) open |= nodes;
    if (strategy_ == Strategy::kStrictSpread && open.count() < line_.size()) return false;
    const std::vector<NodeIndex> members = Listed(open);
    return std::ranges::all_of(wanted_, [&](const auto& need) {
      std::int64_t free = 0;
      for (const NodeIndex node : members) {
        free =
            CappedSum(free, std::max<std::int64_t>(room_[node].Read(Gauge::kFree, need.first), 0));
      }
      return free >= need.second;
    });
  }

  // Those of `nodes` that this request cannot tell from `node`.
  NodeSet Twins(NodeIndex node, const NodeSet& nodes) {
    const auto traits = Traits(node);
    NodeSet twins = room_.None();
    for (const NodeIndex other : Listed(nodes)) {
      --steps_left_;
      twins[other] = other == node || Traits(other) == traits;
    }
    return twins;
  }

  [[nodiscard]] std::vector<std::int64_t> Traits(NodeIndex node) const {
    std::vector<std::int64_t> traits;
    traits.reserve(open_.size());
    for (const NodeSet& open : open_) traits.push_back(open[node] ? 1 : 0);
    if (strategy_ == Strategy::kStrictSpread) return traits;

    if (demand_.max_per_node > 0) traits.push_back(room_.RunnersOf(demand_.group).Of(node));
    for (const auto& [name, amount] : wanted_) {
      traits.push_back(std::min(amount, room_[node].Read(Gauge::kFree, name)));
    }
    if (wanted_.contains(kGpu)) {
      traits.push_back(room_[node].WholeGpus());
      for (const auto& [index, left] : room_[node].PartGpus()) traits.push_back(left);
    }
    return traits;
  }

  [[nodiscard]] bool Done() const { return put_.size() == line_.size(); }
  [[nodiscard]] const Lot& Next() const { return *line_[put_.size()]; }

  [[nodiscard]] NodeSet Candidates() const {
    NodeSet nodes = OpenTo(demand_, Next(), room_, nodes_);
    if (strategy_ == Strategy::kStrictSpread) nodes -= used_.AtLeast(1);
    if (strategy_ == Strategy::kStrictPack && !put_.empty()) nodes &= used_.AtLeast(1);
    return nodes;
  }

  NodeIndex Best(NodeSet nodes) {
    taste_.Narrow(nodes, std::span(line_).subspan(put_.size()), used_);
    return nodes.find_first();
  }

  [[nodiscard]] std::vector<std::vector<int>> GpuChoices(NodeIndex node) const {
    return room_[node].GpuChoices(AmountOf(Next().resources, kGpu));
  }

  void PutDown(NodeIndex node, std::vector<int> gpus) {
    Share share{.node = room_[node].node().name,
                .group = demand_.group,
                .resources = Next().resources,
                .gpus = std::move(gpus),
                .runner = demand_.runners[places_[put_.size()]]};
    room_.Add(share, 1);
    used_.Add(node, 1);
    taste_.OnPut(node, share);
    put_.push_back({node, std::move(share)});
  }

  void TakeUp() {
    const auto& [node, share] = put_.back();
    room_.Add(share, -1);
    used_.Add(node, -1);
    taste_.OnTakenUp(node, share);
    put_.pop_back();
  }

  void TakeUpAll() {
    while (!put_.empty()) TakeUp();
  }

  const Demand& demand_;
  Strategy strategy_;
  NodeSet nodes_;
  Room& room_;
  Taste& taste_;

  std::vector<NodeSet> open_;        // For each lot, before anything was put down.
  std::vector<const Lot*> line_;     // One a bundle, in the order in which they are put down.
  std::vector<std::size_t> places_;  // Where each of those is in the request.
  std::vector<Put> put_;
  Tally used_;

  spec::Resources wanted_;  // By all bundles together.
  int steps_left_ = 0;
};

}  // namespace

Placement Search(const Demand& demand, Strategy strategy, const NodeSet& nodes, Room& room,
                 Taste& taste) {
  return Attempt(demand, strategy, nodes, room, taste).Run();
}

}  // namespace muster::scheduler
