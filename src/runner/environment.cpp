#include "runner/environment.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "net/sockets.h"

namespace muster::runner {
namespace {

constexpr const char* kVisibleGpus = "CUDA_VISIBLE_DEVICES";
constexpr std::size_t kMaxValueBytes = std::size_t{128} << 10;
constexpr std::size_t kMaxNesting = 100;
constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr std::string_view kUpperCaseCharacters = kNameCharacters.substr(26);

struct Reference {
  std::string_view text;  // As written.
  std::string_view name;  // Empty if this dollar sign starts no reference.
  bool vanishes_if_unknown = false;
};

// Requires: `text` starts with a dollar sign.
Reference ReadReference(std::string_view text) {
  if (const auto close = text.find('}'); text.starts_with("${") && close != text.npos) {
    const auto name = text.substr(2, close - 2);
    return {text.substr(0, close + 1), name,
            !name.empty() && name.find_first_not_of(kUpperCaseCharacters) == name.npos};
  }
  text = text.substr(0, text.find_first_not_of(kNameCharacters, 1));
  return {text, text.substr(1)};
}

class Layers {
 public:
  enum class Values { kLiteral, kExpanded };

  void Lay(const Environment& layer, Values values) {
    for (const auto& [name, text] : layer) {
      definitions_[name].push_back({.text = text, .settled = values == Values::kLiteral});
    }
  }

  Environment Flatten() {
    Environment environment;
    for (const auto& [name, definitions] : definitions_) environment[name] = *Find(name, 0);
    return environment;
  }

 private:
  struct Definition {
    std::string text;
    bool settled = false;
    bool expanding = false;
  };

  // The topmost definition that is not itself being expanded.
  const std::string* Find(std::string_view name, std::size_t depth) {
    const auto found = definitions_.find(name);
    if (found == definitions_.end()) return nullptr;
    const auto top = std::find_if(found->second.rbegin(), found->second.rend(),
                                  [](const Definition& one) { return !one.expanding; });
    if (top == found->second.rend()) return nullptr;
    if (!top->settled) {
      top->expanding = true;
      *top = {.text = Expand(found->first, top->text, depth + 1), .settled = true};
    }
    return &top->text;
  }

  std::string Expand(const std::string& name, std::string_view text, std::size_t depth) {
    if (depth > kMaxNesting) throw Error("env_vars: " + name + " is nested more than 100 deep");
    std::string value;
    while (!text.empty()) {
      Reference next{.text = text.substr(0, text.find('$'))};
      if (next.text.empty()) next = ReadReference(text);
      text.remove_prefix(next.text.size());
      if (const std::string* known = Find(next.name, depth)) {
        value += *known;
      } else if (!next.vanishes_if_unknown) {
        value += next.text;
      }
      if (value.size() > kMaxValueBytes) throw Error("env_vars: " + name + " is over 128 KiB");
    }
    return value;
  }

  std::map<std::string, std::vector<Definition>, std::less<>> definitions_;
};

Environment PythonDefaults(const spec::Resources& resources) {
  const auto cpus = resources.find("CPU");
  const std::int64_t threads = cpus == resources.end() ? 0 : cpus->second / spec::kResourceUnit;
  return {{"OMP_NUM_THREADS", std::to_string(std::max<std::int64_t>(threads, 1))},
          {"PYTHONUNBUFFERED", "1"}};
}

// Names them all even for an empty gang. LOCAL_RANK is 0 since a replica sees only its own GPUs.
Environment GangVariables(const protocol::GangIdentity& gang) {
  std::string peers;
  for (const protocol::Peer& peer : gang.peers) {
    peers += (peers.empty() ? "" : ",") + net::ToString({peer.host, peer.port});
  }
  return {
      {"MUSTER_GANG_ID", gang.id},
      {"MUSTER_GANG_PEERS", peers},
      {"RANK", std::to_string(gang.rank)},
      {"LOCAL_RANK", "0"},
      {"WORLD_SIZE", std::to_string(gang.peers.size())},
      {"MASTER_ADDR", gang.peers.empty() ? "" : gang.peers.front().host},
      {"MASTER_PORT", std::to_string(gang.rendezvous_port)},
  };
}

Environment MusterVariables(const protocol::RunnerBootstrap& bootstrap,
                            const protocol::Orders& orders) {
  const protocol::Standing& standing = orders.settings.standing;
  Environment variables{
      {"HOST", bootstrap.host},
      {"PORT", std::to_string(bootstrap.port)},
      {"MUSTER_CLUSTER", bootstrap.cluster},
      {"MUSTER_NODE", bootstrap.node},
      {"MUSTER_TASKS_SOCKET", bootstrap.drivers},
      {"MUSTER_HANDLES_SOCKET", bootstrap.handles},
      {"MUSTER_TASKS_KEY_FILE", bootstrap.key_file},
      {"MUSTER_CACHE_DIR", bootstrap.cache_dir},
  };
  if (!bootstrap.visible_gpus.empty() && bootstrap.visible_gpus != kEveryGpu) {
    variables[kVisibleGpus] = bootstrap.visible_gpus;
  }
  if (orders.job == protocol::Job::kWork) return variables;

  variables.insert({
      {"MUSTER_REPLICA_ID", orders.identity.replica},
      {"MUSTER_RANK", std::to_string(orders.identity.rank)},
      {"MUSTER_NODE_RANK", std::to_string(standing.node_rank)},
      {"MUSTER_LOCAL_RANK", std::to_string(standing.local_rank)},
      {"MUSTER_WORLD_SIZE", std::to_string(standing.world_size)},
      {"MUSTER_EPOCH", std::to_string(orders.identity.epoch)},
  });
  if (orders.identity.gang) variables.merge(GangVariables(*orders.identity.gang));
  return variables;
}

}  // namespace

Environment BuildEnvironment(Environment inherited, const protocol::RunnerBootstrap& bootstrap,
                             const protocol::Orders& orders) {
  using enum Layers::Values;
  const spec::Launch& launch = orders.launch;
  inherited.erase("MUSTER_TOKEN");
  for (const auto& [name, value] : GangVariables({})) inherited.erase(name);
  if (bootstrap.visible_gpus != kEveryGpu) inherited[kVisibleGpus] = bootstrap.visible_gpus;

  Layers layers;
  if (launch.command.empty()) layers.Lay(PythonDefaults(launch.resources), kLiteral);
  layers.Lay(inherited, kLiteral);
  layers.Lay(launch.code.env_vars, kExpanded);
  layers.Lay(launch.env_vars, kExpanded);
  layers.Lay(MusterVariables(bootstrap, orders), kLiteral);
  return layers.Flatten();
}

std::string ExpandArgument(std::string_view argument, const Environment& environment) {
  std::string expanded;
  while (!argument.empty()) {
    std::size_t length = 1;
    const auto close = argument.starts_with("$(") ? argument.find(')') : argument.npos;
    if (argument.starts_with("$$(")) {
      length = 3;
      expanded += "$(";
    } else if (close != argument.npos) {
      const auto known = environment.find(std::string(argument.substr(2, close - 2)));
      if (known != environment.end()) length = close + 1;
      expanded += known != environment.end() ? known->second : "$";
    } else {
      expanded += argument.front();
    }
    argument.remove_prefix(length);
  }
  return expanded;
}

}  // namespace muster::runner
