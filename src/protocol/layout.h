// Where a local service keeps its files and listens for its own processes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace muster::protocol {

class Layout {
 public:
  // Requires: `state_dir` is canonical, since it identifies the service.
  explicit Layout(std::filesystem::path state_dir);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  [[nodiscard]] std::filesystem::path LockFile() const { return root_ / "lock"; }
  [[nodiscard]] std::filesystem::path Records() const { return root_ / "state.db"; }
  [[nodiscard]] std::filesystem::path Ledger() const { return root_ / "ledger.db"; }
  [[nodiscard]] std::filesystem::path SavedRoutes() const { return root_ / "routes.json"; }
  // The secret that drivers show to controllers and workers. The first controller makes it.
  [[nodiscard]] std::filesystem::path TaskKey() const { return root_ / "tasks.key"; }

  // Holds a folder for each working_dir snapshot and a file for each pickle, named by digest.
  [[nodiscard]] std::filesystem::path Code() const { return root_ / "code"; }

  // Holds the environments that `runtime_env` asks for.
  [[nodiscard]] std::filesystem::path Cache() const { return root_ / "cache"; }

  // Holds operator.log, gateway.log, access.log and events.log, each with at most one older
  // NAME.1.log.
  [[nodiscard]] std::filesystem::path Logs() const { return root_ / "logs"; }

  // The operator's: one encoded protocol::Event a line.
  [[nodiscard]] std::filesystem::path Events() const { return Logs() / "events.log"; }

  // Holds a folder for each cluster, with its controllers' own controller.log and events.log.
  [[nodiscard]] std::filesystem::path ClusterLogs() const { return Logs() / "clusters"; }

  // Holds REPLICA.log, at most one older REPLICA.1.log, the LogLabel in REPLICA.json and, once it
  // has ended, the LogExit in REPLICA.exit.
  [[nodiscard]] std::filesystem::path ReplicaLogs() const { return Logs() / "replicas"; }

  // Every process that the service starts has kServiceVariable set to this.
  [[nodiscard]] const std::string& service_id() const { return service_id_; }
  static constexpr std::string_view kServiceVariable = "MUSTER_SERVICE";

  [[nodiscard]] std::string GatewaySocket() const;
  // The gateway sends its descriptors 3 and 4 to whoever connects here.
  [[nodiscard]] std::string GatewayHandoverSocket() const;
  [[nodiscard]] std::string HandleSocket() const;  // The gateway's, for handle calls.
  [[nodiscard]] std::string ControllerSocket(const ClusterId& cluster) const;
  [[nodiscard]] std::string DriverSocket(const ClusterId& cluster) const;
  [[nodiscard]] std::string RunnerSocket(const ClusterId& cluster, Epoch epoch, int member) const;

 private:
  std::filesystem::path root_;
  std::string service_id_;
};

}  // namespace muster::protocol
