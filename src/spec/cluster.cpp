// `rayClusterConfig`, which describes Ray's Pods. Muster notices changes, and on one machine takes
// only their variables.

#include "spec/cluster.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <iterator>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "spec/manifest.h"
#include "spec/rules.h"

namespace muster::spec {
namespace {

constexpr std::size_t kMaxNamedKeys = 12;

using Path = std::initializer_list<std::string_view>;

std::optional<Field> Descend(std::optional<Field> field, Path path) {
  for (const std::string_view key : path) {
    if (field && field->value().kind != Kind::kMap) field->Expected("a mapping");
    field = field ? field->FindSet(key) : std::nullopt;
  }
  return field;
}

std::optional<Field> First(const std::optional<Field>& list, std::string_view subject) {
  std::optional<Field> first;
  if (!list) return first;
  list->ForEachItem(subject, [&](const Field& item) {
    if (!first) first = item;
  });
  return first;
}

std::optional<Field> EnvOf(const std::optional<Field>& group) {
  const auto env = Descend(FirstContainer(Descend(group, {"template"})), {"env"});
  return env && (env->value().IsScalar() || !env->value().children.empty()) ? env : std::nullopt;
}

// As Kubernetes does: $(NAME) is an earlier variable, if there is one, and $$ is a dollar sign.
// Stops early once the result is too long to use.
std::string Expand(std::string_view text, const EnvVars& earlier) {
  const std::size_t unclosed = text.size() - (text.rfind(')') + 1);  // The bytes after the last.
  std::string result;
  while (!text.empty() && result.size() <= kMaxTextBytes) {
    if (!text.starts_with("$(") || text.size() <= unclosed) {
      result += text.front();
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
      continue;
    }
    const auto close = text.find(')');
    const auto known = earlier.find(std::string(text.substr(2, close - 2)));
    result += known == earlier.end() ? text.substr(0, close + 1) : known->second;
    text.remove_prefix(close + 1);
  }
  return result;
}

// Returns the size of its value.
std::size_t ReadVariable(const Field& field, EnvVars& env_vars) {
  std::string name;
  std::string value;
  field.ReadKeys({
      {"name", Name(name), Use::kRequired},
      {"value", [&](const Field& text) { value = Expand(text.AsText().value_or(""), env_vars); }},
      {"valueFrom", [](const Field&) {}},
  });
  if (name.find('=') != std::string::npos) {
    field.Error(fmt::format("cannot be named {}, which contains '='", Quote(name)));
  } else if (value.size() > kMaxTextBytes) {
    field.Error(fmt::format("expands to more than {} bytes", kMaxTextBytes));
  } else if (const auto from = field.Find("valueFrom")) {
    from->Warn(fmt::format(
        "is not looked up, so {} has the value that it has for `muster run`, if any", Quote(name)));
    env_vars.erase(name);
  } else {
    env_vars[name] = value;
  }
  return value.size();
}

void ReadEnv(const Field& field, EnvVars& env_vars) {
  std::size_t bytes = 0;
  field.ForEachItem("a variable", [&](const Field& item) {
    if (bytes <= kMaxConfigBytes) bytes += ReadVariable(item, env_vars);
  });
  if (bytes > kMaxConfigBytes)
    field.Error(fmt::format("expands to more than {} MiB", kMaxConfigBytes >> 20));
}

// The keys beside those that lead to `env`, which is the one that is used, or null.
void ListIgnored(const Value& value, const Value* env, std::set<std::string>& keys) {
  constexpr auto kOnTheWay = std::to_array<std::string_view>(
      {"", "headGroupSpec", "workerGroupSpecs", "template", "spec", "containers"});
  for (const Value& child : value.children) {
    const bool says_nothing = child.key == "name" || child.key == "groupName" ||
                              (child.children.empty() && child.text.empty());
    if (std::ranges::count(kOnTheWay, child.key) != 0) {
      ListIgnored(child, env, keys);
    } else if (&child != env && !says_nothing) {
      keys.insert(child.key == "env" ? "the 'env' of other containers" : Quote(child.key));
    }
  }
}

void ReportIgnored(const Field& field, const Value* env) {
  std::set<std::string> keys;
  ListIgnored(field.value(), env, keys);
  if (keys.empty()) return;
  const std::size_t named = std::min(keys.size(), kMaxNamedKeys);
  const auto end = std::next(keys.begin(), static_cast<std::ptrdiff_t>(named));
  field.Warn(
      fmt::format("describes Pods, and Muster starts none. Ignored, except to tell when a new "
                  "cluster is due: {}{}",
                  fmt::join(keys.begin(), end, ", "),
                  end == keys.end() ? "" : fmt::format(" and {} more", keys.size() - named)));
}

// Also removes the mappings on the path that this leaves empty.
void ErasePath(Value& map, Path::const_iterator key, Path::const_iterator end) {
  Value* child = map.Find(*key);
  if (child == nullptr) return;
  if (key + 1 != end) ErasePath(*child, key + 1, end);
  if (key + 1 == end || child->children.empty()) map.Erase(*key);
}

void ErasePaths(Value& map, std::initializer_list<Path> paths) {
  for (const Path& path : paths) ErasePath(map, path.begin(), path.end());
}

void EraseUnhashed(Value& group) {
  ErasePaths(group, {{"replicas"},
                     {"minReplicas"},
                     {"maxReplicas"},
                     {"scaleStrategy", "workersToDelete"},
                     {"template", "spec", "tolerations"},
                     {"template", "spec", "schedulingGates"}});
}

// A list: the config without its worker groups, and then each of them. It lacks what KubeRay leaves
// out of its hash.
JsonText Identity(Value config) {
  ErasePaths(config, {{"upgradeStrategy"}, {"suspend"}});
  if (Value* head = config.Find("headGroupSpec")) EraseUnhashed(*head);
  Value parts{.kind = Kind::kList};
  if (Value* groups = config.Find("workerGroupSpecs")) parts.children = std::move(groups->children);
  config.Erase("workerGroupSpecs");
  if (config.children.empty() && parts.children.empty()) return ClusterConfig().identity;
  std::ranges::for_each(parts.children, EraseUnhashed);
  parts.children.insert(parts.children.begin(), std::move(config));
  return ToJsonText(parts);
}

void ReadForMachine(const Field& field, ClusterConfig& cluster) {
  auto env = EnvOf(First(Descend(field, {"workerGroupSpecs"}), "a worker group"));
  if (!env) env = EnvOf(Descend(field, {"headGroupSpec"}));
  if (env) ReadEnv(*env, cluster.env_vars);
  if (field.value().kind != Kind::kMap || !field.AsJson()) return;
  ReportIgnored(field, env ? &env->value() : nullptr);
}

}  // namespace

std::optional<Field> FirstContainer(const std::optional<Field>& pod_template) {
  return First(Descend(pod_template, {"spec", "containers"}), "a container");
}

void ReadClusterConfig(Host host, const Field& field, ServeConfig& config) {
  if (host == Host::kMachine) {
    ReadForMachine(field, config.cluster);
  } else if (field.AsJson()) {
    // Rules make values plain, but the identity is that of what Kubernetes has stored.
    Value as_written = field.value();
    ReadGroups(field, config.cluster.pods, config.service.front_door);
    field.value() = std::move(as_written);
  }
  if (field.value().kind == Kind::kMap) config.cluster.identity = Identity(field.value());
}

bool Suffices(const ClusterConfig& running, const ClusterConfig& wanted) {
  if (running.env_vars != wanted.env_vars) return false;
  if (running.identity == wanted.identity) return true;
  if (!running.identity.ends_with(']')) return false;
  return wanted.identity.starts_with(running.identity.substr(0, running.identity.size() - 1) + ',');
}

}  // namespace muster::spec
