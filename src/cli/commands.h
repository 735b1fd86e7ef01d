// What each command does. They print their results, and throw Error if they fail.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/client.h"
#include "cli/target.h"

namespace muster::cli {

struct RunArguments {
  TargetArguments target;
  std::optional<std::string> state_dir;
  std::optional<std::string> nodes;
  std::optional<std::string> host;
  std::optional<int> port;
  std::optional<int> control_port;
  std::optional<int> owner_pid;
  bool quiet = false;
  bool reload = false;
};
void Run(const RunArguments& arguments);

struct WaitArguments {
  bool wait = false;
  std::optional<double> timeout_s;  // Implies `wait`.
};

struct DeployArguments {
  TargetArguments target;
  bool restart = false;
  std::vector<std::string> only;  // If any, no other application changes.
  WaitArguments wait;
};
void Deploy(const Client& client, const DeployArguments& arguments);

struct BuildArguments {
  std::vector<std::string> import_paths;
  std::string app_dir = ".";
  std::optional<std::string> output;
  std::vector<std::string> grpc_servicers;
  bool ray_alias = false;
};
void Build(const BuildArguments& arguments);

struct CheckArguments {
  TargetArguments target;  // It may also be a folder, a Python file or an archive.
  bool kubernetes = false;
};
// Returns whether all of it would work.
[[nodiscard]] bool Check(const CheckArguments& arguments);

struct RollbackArguments {
  std::optional<std::int64_t> revision;
  WaitArguments wait;
};
void RollBack(const Client& client, const RollbackArguments& arguments);

void Delete(const Client& client, const std::string& app);

// An empty `address` was not given.
void Shutdown(const std::string& address, const std::optional<std::string>& state_dir);

void ShowStatus(const Client& client, bool as_json);
void ShowConfig(const Client& client, std::optional<std::int64_t> revision);
void ShowHistory(const Client& client, bool as_json);
void ShowEvents(const Client& client, bool as_json);

struct LogsArguments {
  std::optional<std::string> app;
  std::optional<std::string> deployment;
  std::optional<std::string> replica;
  std::optional<std::string> cluster;
  std::optional<int> tail;
  bool follow = false;
  bool workers = false;
};
void ShowLogs(const Client& client, const LogsArguments& arguments);

struct NodeArguments {
  std::string name;
  std::vector<std::string> resources;
  std::vector<std::string> labels;
  std::optional<double> deadline_s;
};
void ListNodes(const Client& client, bool as_json);
void AddNode(const Client& client, const NodeArguments& arguments);
void DrainNode(const Client& client, const NodeArguments& arguments);
void UndrainNode(const Client& client, const NodeArguments& arguments);
void RemoveNode(const Client& client, const NodeArguments& arguments);

// For the Python SDK: validates the deployment options on standard input.
void CheckOptions();

}  // namespace muster::cli
