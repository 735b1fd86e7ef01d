#include "scheduler/diagnosis.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "protocol/wording.h"
#include "scheduler/placement.h"

namespace muster::scheduler {
namespace {

using protocol::Relief;
using spec::Strategy;

std::string Quantity(const std::string& resource, std::int64_t amount) {
  const bool plural = (resource == "CPU" || resource == "GPU") && amount > spec::kResourceUnit;
  if (plural) return fmt::format("{} {}s", spec::FormatAmount(amount), resource);
  if (resource != "memory") return fmt::format("{} {}", spec::FormatAmount(amount), resource);
  const double mebibytes = static_cast<double>(amount) / spec::kResourceUnit / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.4g} MiB of memory", mebibytes)
                          : fmt::format("{:.4g} GiB of memory", mebibytes / 1024);
}

std::string Need(const Demand& demand, const Lot& lot) {
  std::vector<std::string> parts;
  for (const auto& [resource, amount] : lot.resources) parts.push_back(Quantity(resource, amount));
  std::string need = parts.empty() ? "a node" : protocol::Listed(parts);
  if (demand.size() == 1) return need;

  const bool members = std::ranges::count(demand.runners, false) == 0;
  const std::string all = Count(demand.size(), members ? "member" : "bundle");
  if (demand.strategy == Strategy::kStrictPack) {
    return fmt::format("{} for {} together (STRICT_PACK)", need, all);
  }
  const std::string_view apart =
      demand.strategy == Strategy::kStrictSpread ? ", each on its own node (STRICT_SPREAD)" : "";
  if (demand.lots.size() == 1) return fmt::format("{} for each of {}{}", need, all, apart);
  return fmt::format("{} for {} of {}{}", need, lot.size(), all, apart);
}

// The lot to blame: the first that does not fit even on its own, or else the largest.
Lot Culprit(const Demand& demand, const spec::Selector& tier, const Room& room) {
  if (demand.strategy == Strategy::kStrictPack) return demand.Merged();
  for (const Lot& lot : demand.lots) {
    const NodeSet open = OpenTo(demand, lot, room, room.Matching(tier));
    if (SeatsFor(demand, lot, room, open) < lot.size()) return lot;
  }
  return demand.lots.front();
}

// Which kinds of constraint stopped a node.
struct Obstacles {
  bool labels = false;
  bool draining = false;
  bool cap = false;
  bool size = false;
  const Hold* hold = nullptr;  // The first.
};

std::string Cure(const Demand& demand, Relief relief, const Obstacles& found) {
  std::vector<std::string> cures{found.draining ? "add or undrain a node" : "add a node"};
  if (found.hold != nullptr && found.hold->from == Respect::kAll && !found.hold->group.empty()) {
    cures.push_back("delete or shrink the gang of " + found.hold->group);
  }
  if (found.labels) cures.emplace_back("allow other nodes");
  if (found.cap) cures.emplace_back("raise max_replicas_per_node");
  if (demand.strategy == Strategy::kStrictPack) cures.emplace_back("use PACK");
  if (demand.strategy == Strategy::kStrictSpread) cures.emplace_back("use SPREAD");
  if (found.size) cures.emplace_back("ask for less");
  if (relief == Relief::kOthers) cures.emplace_back("run fewer replicas");
  return fmt::to_string(fmt::join(cures, ", or "));
}

std::string HeldFor(const Hold& hold) {
  const std::string_view who = hold.from == Respect::kAll ? "an earlier gang" : "a replacement";
  return fmt::format("held for {}{}{}", who, hold.group.empty() ? "" : " of ", hold.group);
}

// A hold may be all that is in the way and yet close no node, since it leaves some of the seats.
const Hold* HoldInTheWay(const Demand& demand, Room& room, Holds& holds) {
  if (holds.all().empty()) return nullptr;
  const Respect respect = holds.shown();
  holds.Show(Respect::kNone);
  const Placement otherwise = Place(demand, room);
  holds.Show(respect);
  if (!otherwise.shares) return nullptr;
  const auto found = std::ranges::find_if(holds.all(), [&](const Hold& hold) {
    return hold.from <= respect &&
           room.NodesOf(hold.shares).intersects(room.NodesOf(*otherwise.shares));
  });
  return found == holds.all().end() ? nullptr : &*found;
}

// Passes the nodes through one constraint after another, and notes what each of them stops.
class Sieve {
 public:
  Sieve(const Demand& demand, const Lot& lot, const Room& room, Obstacles& found)
      : demand_(demand),
        lot_(lot),
        room_(room),
        found_(found),
        gauge_(demand.strategy == Strategy::kStrictPack ? Gauge::kFree : Gauge::kOnePiece),
        left_(room.All()) {}

  std::string Run(const spec::Selector& tier, Holds& holds) {
    if (left_.none()) return "there are no nodes";
    for (const spec::LabelTerm& term : tier) ByLabel(term);
    for (const spec::LabelTerm& term : lot_.selector) ByLabel(term);
    for (const auto& [resource, amount] : lot_.resources) BySize(resource, amount);
    found_.draining |= Stop(BarredByDrain(demand_, lot_, room_), "is", "are", "draining");
    found_.cap |= Stop(BarredByCap(demand_, lot_, room_), "is", "are",
                       fmt::format("at max_replicas_per_node ({})", demand_.max_per_node));

    const Respect respect = holds.shown();
    holds.Show(Respect::kNone);
    for (const auto& [resource, amount] : lot_.resources) ByFreeRoom(resource, amount);
    holds.Show(respect);
    ByHolds(holds);

    DescribeTheRest();
    // What is closest to fitting comes first.
    std::string text;
    for (const auto& [count, what] : findings_ | std::views::reverse) {
      text += text.empty() ? Count(count, "node") : fmt::format(", {}", count);
      text += " " + what;
    }
    return text;
  }

 private:
  bool Stop(const NodeSet& nodes, std::string_view singular, std::string_view plural,
            std::string_view rest) {
    const std::size_t count = (left_ & nodes).count();
    if (count == 0) return false;
    findings_.emplace_back(count, fmt::format("{} {}", count == 1 ? singular : plural, rest));
    left_ -= nodes;
    return true;
  }

  void ByLabel(spec::LabelTerm term) {
    const NodeSet failing = ~room_.Matching({term});
    const bool negated = std::exchange(term.negated, false);
    std::string label = "label " + term.key;
    if (!term.values.empty()) label += "=" + FormatValues(term);
    if (!term.values.empty() && term.key == spec::kAcceleratorLabel) {
      label = fmt::format("accelerator type {}", fmt::join(term.values, " or "));
    }
    found_.labels |= negated ? Stop(failing, "has", "have", "the excluded " + label)
                             : Stop(failing, "lacks", "lack", label);
  }

  void BySize(const std::string& resource, std::int64_t amount) {
    const NodeSet small = left_ - room_.With(Gauge::kTotal, {{resource, amount}});
    std::int64_t most = 0;
    for (const NodeIndex node : Listed(small & room_.With(Gauge::kTotal, {{resource, 1}}))) {
      most = std::max(most, room_[node].Read(Gauge::kTotal, resource));
    }
    const std::string size = (small.count() == 1 ? "only " : "at most ") + Quantity(resource, most);
    found_.size |= Stop(small, "has", "have", most == 0 ? "no " + resource : size);
  }

  void ByFreeRoom(const std::string& resource, std::int64_t amount) {
    found_.size |= Stop(~room_.With(gauge_, {{resource, amount}}), "has", "have",
                        "too little free " + resource);
  }

  void ByHolds(const Holds& holds) {
    const NodeSet closed = ~room_.With(gauge_, lot_.resources);
    for (const Hold& hold : holds.all()) {
      if (hold.from > holds.shown()) continue;
      const bool stops = Stop(room_.NodesOf(hold.shares) & closed, "is", "are", HeldFor(hold));
      if (stops && found_.hold == nullptr) found_.hold = &hold;
    }
  }

  void DescribeTheRest() {
    const int seats = SeatsFor(demand_, lot_, room_, left_);
    const std::string room = seats < lot_.size() && demand_.strategy != Strategy::kStrictPack
                                 ? fmt::format("room for {} of them", seats)
                                 : "room for some, but not for all at once";
    const bool rest = Stop(room_.All(), "has", "have", room);
    found_.size |= rest && demand_.strategy != Strategy::kStrictSpread;
    found_.cap |= rest && lot_.capped;
  }

  const Demand& demand_;
  const Lot& lot_;
  const Room& room_;
  Obstacles& found_;
  Gauge gauge_;
  NodeSet left_;
  std::vector<std::pair<std::size_t, std::string>> findings_;
};

}  // namespace

Diagnosis Diagnose(const Demand& demand, Relief relief, bool gave_up, Room& room, Holds& holds) {
  std::string reason;
  std::string first_need;
  Obstacles found;
  for (std::size_t tier = 0; tier < demand.tiers.size(); ++tier) {
    const Lot lot = Culprit(demand, demand.tiers[tier], room);
    const std::string need = Need(demand, lot);
    if (tier == 0) {
      reason = "needs " + (first_need = need);
    } else {
      reason += fmt::format("; with fallback {}", tier);
      if (need != first_need) reason += " it needs " + need;
    }
    reason += ": " + Sieve(demand, lot, room, found).Run(demand.tiers[tier], holds);
  }
  if (const Hold* hold = found.hold != nullptr ? nullptr : HoldInTheWay(demand, room, holds)) {
    found.hold = hold;
    reason += "; the rest is " + HeldFor(*hold);
  }
  if (gave_up) reason += "; its bundles have too many arrangements to try them all";
  if (relief != Relief::kReplaced) return {relief, reason, Cure(demand, relief, found)};
  return {relief, reason + "; it fits once what it replaces has stopped"};
}

}  // namespace muster::scheduler
