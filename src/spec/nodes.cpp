// The file of virtual nodes.

#include <set>
#include <utility>

#include "spec/labels.h"
#include "spec/parse.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

void ReadCapacity(const Field& field, Resources& resources) {
  ReadResources(field, resources);
  const auto gpus = field.Find("GPU");
  if (gpus && resources.contains("GPU") && resources["GPU"] % kResourceUnit != 0) {
    gpus->Expected("a whole number");
  }
}

void ReadNode(const Field& field, Node& node) {
  field.ReadKeys({
      {"name", Name(node.name), Use::kRequired},
      {"resources", With(ReadCapacity, node.resources), Use::kRequired},
      {"labels", With(ReadLabels, node.labels)},
  });
}

void ReadNodes(const Field& field, std::vector<Node>& nodes) {
  std::set<std::string> names;
  field.ForEachItem("a node", [&](const Field& item) {
    Node& node = nodes.emplace_back();
    ReadNode(item, node);
    if (!node.name.empty() && !names.insert(node.name).second) {
      item.Error("named " + Quote(node.name) + " is already listed");
    }
  });
  if (field.value().kind == Kind::kList && field.value().children.empty())
    field.Expected("at least one node");
}

}  // namespace

Checked<std::vector<Node>> ParseNodes(std::string_view text, std::string_view source) {
  return Parse(text, source, "the nodes", ReadNodes);
}

Checked<Node> ParseNode(std::string_view text, std::string_view source) {
  return Parse(text, source, "a node", ReadNode);
}

}  // namespace muster::spec
