#include "targets.h"

#include <algorithm>
#include <map>
#include <string>

namespace muster::fuzz {

Target TargetNamed(std::string_view name) {
  const std::map<std::string_view, Target> targets = {
      {"config", Config},     {"driver", Driver},          {"grpc", GrpcReplies}, {"http", Http},
      {"messages", Messages}, {"metrics", ReplicaMetrics}, {"packs", Packs},      {"ports", Ports},
      {"records", Records},   {"selector", Selector}};
  const auto found = targets.find(name);
  if (found == targets.end()) throw Error("there is no fuzz target '" + std::string(name) + "'");
  return found->second;
}

std::vector<std::string_view> Lines(std::string_view input) {
  std::vector<std::string_view> lines;
  while (!input.empty()) {
    lines.push_back(input.substr(0, input.find('\n')));
    input.remove_prefix(std::min(lines.back().size() + 1, input.size()));
  }
  return lines;
}

std::vector<std::string_view> Cut(std::string_view input, std::size_t size) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start < input.size(); start += size) {
    pieces.push_back(input.substr(start, size));
  }
  return pieces;
}

}  // namespace muster::fuzz
