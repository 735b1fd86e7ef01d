// `muster node`.
#include <cmath>

#include <boost/algorithm/string/join.hpp>
#include <fmt/core.h>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/json_text.h"
#include "cli/service_text.h"
#include "cli/terminal.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

struct NodeArguments {
  std::string name;
  std::vector<std::string> resources;
  std::vector<std::string> labels;
  std::optional<double> deadline_s;
};

std::string RouteOf(const NodeArguments& node, std::string_view action = "") {
  if (node.name.empty()) throw NotFound("there is no node ''");
  return MusterRoute("/nodes/" + service::EncodeForUrl(node.name)).append(action);
}

std::string ResourcesText(api::Node node) {
  constexpr double kGibibyte = 1 << 30;
  std::vector<std::string> parts;
  for (const auto& [name, total] : node.resources) {
    const double used = node.used[name];
    parts.push_back(name == "memory" ? fmt::format("memory {:.1f}/{:.1f} GiB", used / kGibibyte,
                                                   total / kGibibyte)
                                     : fmt::format("{} {}/{}", name, used, total));
  }
  return boost::join(parts, ", ");
}

std::string LabelsText(const api::Node& node) {
  std::vector<std::string> parts;
  parts.reserve(node.labels.size());
  for (const auto& [key, value] : node.labels) parts.push_back(fmt::format("{}={}", key, value));
  return boost::join(parts, ",");
}

std::string StateText(const api::Node& node) {
  if (!node.draining) return "READY";
  if (node.replicas == 0) return "DRAINED";
  if (!node.drain_deadline) return "DRAINING";
  return "DRAINING until " + LocalTime(std::ceil(*node.drain_deadline));
}

void ListNodes(const Client& client, bool as_json) {
  const std::string body = client.Get(MusterRoute("/nodes"));
  if (as_json) return Print(PrettyJson(body));
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "STATE", "REPLICAS", "USED/TOTAL", "LABELS"}};
  for (const api::Node& node : api::Decode<api::Nodes>(body).nodes) {
    rows.push_back({node.name, StateText(node), std::to_string(node.replicas), ResourcesText(node),
                    LabelsText(node)});
  }
  Print(Table(rows));
}

void AddNode(const Client& client, const NodeArguments& arguments) {
  client.Change("POST", MusterRoute("/nodes"),
                NodeJson(arguments.name, arguments.resources, arguments.labels));
  Print(fmt::format("Added node {}.\n", OneLine(arguments.name)));
}

void DrainNode(const Client& client, const NodeArguments& arguments) {
  client.Change("POST", RouteOf(arguments, "/drain"),
                api::Encode(api::DrainRequest{.deadline_s = arguments.deadline_s}));
  Print(fmt::format("Draining node {}. `muster node list` shows DRAINED once it is empty.\n",
                    OneLine(arguments.name)));
}

void UndrainNode(const Client& client, const NodeArguments& arguments) {
  client.Change("POST", RouteOf(arguments, "/undrain"));
  Print(fmt::format("Node {} takes replicas again.\n", OneLine(arguments.name)));
}

void RemoveNode(const Client& client, const NodeArguments& arguments) {
  client.Change("DELETE", RouteOf(arguments));
  Print(fmt::format("Removed node {}.\n", OneLine(arguments.name)));
}

}  // namespace

void AddNodeCommands(Command& root) {
  Command& node = root.AddCommand("node", "List, add, drain and remove nodes");
  node.examples = {"muster node list", "muster node drain old --deadline 300"};

  Command& list = node.AddCommand("list", "Show the nodes and what is used of them");
  const bool& as_json = list.AddJsonFlag();
  list.examples = {"muster node list --json"};
  list.CallsMuster([&](const Client& client) { ListNodes(client, as_json); });

  auto& arguments = node.Own<NodeArguments>();
  const auto add_change = [&](const char* name, const char* summary, auto change,
                              const char* example, Value value = Value::kNode) -> Command& {
    Command& command = node.AddCommand(name, summary);
    command.Add({.names = "NAME",
                 .into = &arguments.name,
                 .help = "The node",
                 .value = value,
                 .required = true});
    command.examples = {example};
    command.CallsMuster([&arguments, change](const Client& client) { change(client, arguments); });
    return command;
  };
  Command& add =
      add_change("add", "Add a virtual node", AddNode,
                 "muster node add spare --resources CPU=4,GPU=1 --labels zone=b", Value::kText);
  add.Add({"--resources", &arguments.resources, R"(CPU=4,GPU=1 or {"CPU": 4, "GPU": 1})"});
  add.Add({"--labels", &arguments.labels, R"(zone=b or {"zone": "b"})"});
  add_change("drain", "Move a node's replicas elsewhere, failing no request", DrainNode,
             "muster node drain old --deadline 300")
      .Add({"--deadline", &arguments.deadline_s, "Then stop them even if there is no room",
            Value::kSeconds});
  add_change("undrain", "Let a node take replicas again", UndrainNode, "muster node undrain old");
  add_change("remove", "Remove a node at once, killing what runs on it", RemoveNode,
             "muster node remove old");
}

}  // namespace muster::cli
