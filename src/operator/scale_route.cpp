#include "operator/scale_route.h"

#include <cmath>

#include "base/json.h"
#include "operator/api_requests.h"

namespace muster::service {
namespace {

int ReadTargetCount(const std::string& body) {
  const auto request = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  const auto field = request.find("target_num_replicas");
  if (field == request.end()) {
    RefuseAsInvalid({R"(the body must be JSON such as {"target_num_replicas": 2})"});
  }
  return ReplicaCount("target_num_replicas", field->is_number() ? field->get<double>() : -1);
}

net::HttpResponse ErrorResponse(const Refusal& refusal) {
  using enum Refusal::Kind;
  net::HttpResponse response = JsonResponse(Dump({{"error", refusal.what()}}));
  const bool callers_fault = refusal.kind() == kInvalid || refusal.kind() == kNotFound;
  response.status = callers_fault ? 400 : refusal.kind() == kPrecondition ? 412 : 503;
  return response;
}

void Scale(Editor& editor, const Call& call) {
  protocol::Scale scale{.app = call.names[0], .deployment = call.names[1]};
  try {
    scale.replicas = ReadTargetCount(call.body);
  } catch (const Refusal& refusal) {
    return call.respond(ErrorResponse(refusal));
  }
  editor.Scale(scale, [scale, respond = call.respond](const auto& outcome) {
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) {
      return respond(ErrorResponse(*refusal));
    }
    const std::string message = fmt::format("Scaling deployment '{}' to {}.", scale.deployment,
                                            Count(scale.replicas, "replica"));
    respond(JsonResponse(Dump({{"message", message}})));
  });
}

}  // namespace

int ReplicaCount(std::string_view key, double number) {
  if (number < 0 || number > spec::kMaxReplicas || number != std::floor(number)) {
    RefuseAsInvalid(
        {fmt::format("{} must be a whole number from 0 to {}", key, spec::kMaxReplicas)});
  }
  return static_cast<int>(number);
}

Route ScaleRoute(Editor& editor) {
  return {"POST", "/api/v1/applications/*/deployments/*/scale",
          std::bind_front(Scale, std::ref(editor)), kMaxSmallBodyBytes};
}

}  // namespace muster::service
