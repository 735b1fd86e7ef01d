// The one validator, for files, the control API and the decorator. It does no I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/service.h"

namespace muster::spec {

// Each message is a line such as "config.yaml:7: unknown key 'num_replica'; did you mean
// 'num_replicas'?". All faults are reported, so that one never hides another.
template <typename T>
struct Checked {
  std::optional<T> value;  // Present exactly when there are no errors.
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

// Longer input is refused unread.
inline constexpr std::size_t kMaxConfigBytes = std::size_t{4} << 20;

inline constexpr int kMaxReplicas = 100'000;  // Of one deployment.

// In all of these, `text` is YAML or JSON, and `source` names it in messages. With an empty
// `source`, messages carry no position.

// A Serve config, or a file with a RayService manifest among its documents.
Checked<ServeConfig> ParseConfig(std::string_view text, std::string_view source);

// The options of @serve.deployment. For .options(), a list of two: all that are set by then, and
// those of this call. Returns them all in their plain form.
Checked<JsonText> ParseDeploymentOptions(std::string_view text);

// An application that serve.run sends: only `name`, `route_prefix` and `external_scaler_enabled`.
Checked<AppConfig> ParseImperativeApp(std::string_view text);

// A list of {name, resources, labels}, and one such entry.
Checked<std::vector<Node>> ParseNodes(std::string_view text, std::string_view source);
Checked<Node> ParseNode(std::string_view text, std::string_view source);

}  // namespace muster::spec
