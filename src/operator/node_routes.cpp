#include "operator/node_routes.h"

#include "operator/api_requests.h"
#include "operator/api_views.h"

namespace muster::service {
namespace {

using engine::Machine;

void RespondWithNodes(Machine& machine, const Call& call) {
  api::Nodes body;
  for (const engine::NodeState& node : machine.Nodes()) body.nodes.push_back(ViewOf(node));
  call.respond(JsonResponse(api::Encode(body)));
}

void RequireFound(bool found, const std::string& name) {
  if (!found) throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no node '{}'", name));
}

void Add(Machine& machine, const Call& call) {
  auto checked = spec::ParseNode(call.body, "");
  const spec::Node node = ValueOrRefuse(checked);
  if (machine.AddNode(node)) return;
  throw Refusal(Refusal::Kind::kConflict, fmt::format("there is already a node '{}'", node.name));
}

void Remove(Machine& machine, const Call& call) {
  RequireFound(machine.RemoveNode(call.names[0]), call.names[0]);
}

void Drain(const net::Loop& loop, Machine& machine, const Call& call) {
  const auto request = DecodeOrRefuse<api::DrainRequest>(call.body.empty() ? "{}" : call.body);
  const std::optional<Time> deadline = ReadDeadline(request.deadline_s, loop.Now());
  RequireFound(machine.Drain(call.names[0], deadline), call.names[0]);
}

void Undrain(Machine& machine, const Call& call) {
  RequireFound(machine.Undrain(call.names[0]), call.names[0]);
}

}  // namespace

std::vector<Route> NodeRoutes(net::Loop& loop, Machine& machine, Editor& editor) {
  const auto changing = [&](const char* method, const char* path, auto edit) {
    const auto handle = [&machine, &editor, edit](const Call& call) {
      editor.EditNodes([&] { edit(machine, call); });
      RespondWithNodes(machine, call);
    };
    return Route{method, MusterPath(path), handle, kMaxSmallBodyBytes};
  };
  return {{"GET", MusterPath("/nodes"), std::bind_front(RespondWithNodes, std::ref(machine))},
          changing("POST", "/nodes", Add),
          changing("DELETE", "/nodes/*", Remove),
          changing("POST", "/nodes/*/drain", std::bind_front(Drain, std::cref(loop))),
          changing("POST", "/nodes/*/undrain", Undrain)};
}

}  // namespace muster::service
