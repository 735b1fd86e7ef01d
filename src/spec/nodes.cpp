// The file of virtual nodes.

#include <set>
#include <utility>

#include "spec/parse.h"
#include "spec/rules.h"

namespace muster::spec {
namespace {

void ReadCapacity(const Field& field, Resources& resources) {
  field.ForEachEntry([&](const Field& entry) {
    const std::string& name = entry.value().key;
    if (name == "cpu" || name == "gpu" || name == "num_cpus" || name == "num_gpus") {
      entry.Error("would be a custom resource; write 'CPU' or 'GPU'");
      return;
    }
    Amount(resources, name)(entry);
    if (name == "GPU" && resources.contains(name) && resources[name] % kResourceUnit != 0) {
      entry.Expected("a whole number");
    }
  });
}

void ReadLabels(const Field& field, std::map<std::string, std::string>& labels) {
  field.ForEachEntry([&](const Field& label) {
    const bool is_empty = label.value().kind == Kind::kString && label.value().text.empty();
    if (auto text = is_empty ? label.AsText() : label.AsName()) {
      labels[label.value().key] = std::move(*text);
    }
  });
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
  if (field.value().kind == Kind::kList && nodes.empty()) field.Expected("at least one node");
}

}  // namespace

Checked<std::vector<Node>> ParseNodes(std::string_view text, std::string_view source) {
  return Parse(text, source, "the nodes", ReadNodes);
}

Checked<Node> ParseNode(std::string_view text, std::string_view source) {
  return Parse(text, source, "a node", ReadNode);
}

}  // namespace muster::spec
