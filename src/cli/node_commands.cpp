// `muster node`.
#include <cmath>

#include <boost/algorithm/string/join.hpp>
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/json_text.h"
#include "cli/service_text.h"
#include "cli/terminal.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

std::string RouteOf(const NodeArguments& node, std::string_view action = "") {
  if (node.name.empty()) throw Error("there is no node ''");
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

}  // namespace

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

}  // namespace muster::cli
