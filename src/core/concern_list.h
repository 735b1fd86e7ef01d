// One deployment's concerns. Slots that have the same trouble share one, so the list stays short.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/ranks.h"
#include "protocol/status.h"

namespace muster::core {

class ConcernList {
 public:
  // Past this many of one kind and severity, the rest share one whatever their causes.
  static constexpr std::size_t kMaxOfAKind = 5;

  // For the deployment as a whole.
  void Add(protocol::Concern concern) { whole_.push_back(std::move(concern)); }

  // Those of one kind, severity and `trait` become one, in the words of the first, with the nodes
  // and replicas of all. If it names no replica and its cause begins with "It", that becomes
  // "Each".
  void Add(const Ranks& ranks, protocol::Concern concern, const std::string& trait = "");

  [[nodiscard]] std::vector<protocol::Concern> Finish() &&;

 private:
  struct Group {
    protocol::Concern concern;
    std::set<Ranks> slots;
    std::set<NodeName> nodes;
    bool mixed = false;
  };

  std::vector<protocol::Concern> whole_;
  std::vector<Group> groups_;
  std::map<std::pair<std::string, Severity>, std::map<std::string, std::size_t>> places_;
};

}  // namespace muster::core
