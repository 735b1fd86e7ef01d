// Reading what clients send to the control API. Bad input throws Refusal, or as stated.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "operator/api_types.h"
#include "operator/platform.h"
#include "service/refusal.h"
#include "spec/parse.h"

namespace muster::service {

inline constexpr std::size_t kMaxSmallBodyBytes = std::size_t{64} << 10;

inline std::string MusterPath(std::string_view route) {
  return std::string(api::kRoot).append(route);
}

// Throws Error if it is malformed, or has more depth or values than any request needs. Those would
// take many times the body's size in memory, and copying them would overflow the stack.
[[nodiscard]] nlohmann::json ParseRequestJson(std::string_view text);

[[noreturn]] void RefuseAsInvalid(const std::vector<std::string>& errors);

// Takes the value out of `checked`, and leaves its warnings.
template <typename T>
T ValueOrRefuse(spec::Checked<T>& checked) {
  if (!checked.value) RefuseAsInvalid(checked.errors);
  return std::move(*checked.value);
}

template <typename Body>
Body DecodeOrRefuse(std::string_view text, Body (*decode)(std::string_view) = api::Decode<Body>) {
  try {
    return decode(text);
  } catch (const Error& error) {
    RefuseAsInvalid({std::string("bad request body: ") + error.what()});
  }
}

// Applies the request's `ray_alias` and `only` to `config`, which is its parsed text.
void Narrow(const api::DeployRequest& request, spec::ServeConfig& config);

// Sets `warnings` to those of its config.
DeployedFile ReadDeployRequest(const api::DeployRequest& request, const ChangeStore& changes,
                               std::vector<std::string>& warnings);

// Of a drain.
std::optional<Time> ReadDeadline(std::optional<double> seconds, Time now);

PickleRequest ReadRunRequest(std::string_view body);

// A whole number that is not negative. `name` is for the refusal.
std::size_t ReadCount(std::string_view name, const std::string& text);

}  // namespace muster::service
