#include "operator/startup.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "operator/metrics_port.h"
#include "operator/port_check.h"
#include "operator/user_files.h"

namespace muster::service {
namespace {

class Starter {
 public:
  Starter(const FolderLock& lock, const RunOptions& options, const Surroundings& surroundings,
          Console& console)
      : lock_(lock),
        layout_(lock.layout()),
        options_(options),
        surroundings_(surroundings),
        console_(console),
        running_(!FindProcesses(ProcessesOf(layout_)).empty()) {}

  Startup Run(Time now) && {
    // A new service makes no file until it has its ports.
    if (running_ || fs::exists(layout_.Records())) OpenState();
    const bool apply_target = options_.target && !TargetIsKnown();
    if (options_.target && apply_target) SetAddress(options_.target->value.http);
    GetListeners();
    GetMetricsListener(apply_target ? options_.target->value.http : record_.intent.http);
    result_.token = FindOrMakeToken();
    if (!result_.state) OpenState();
    PrepareFolder();
    RememberMetricsPort(layout_, result_.metrics_listener);

    const bool has_history = HasHistory();
    const bool has_apps = !record_.intent.apps.empty();
    if (running_) console_.Tell(Severity::kInfo, "Adopting the processes of an earlier run.");
    for (const std::string& warning : warnings_) console_.Tell(Severity::kWarning, warning);
    if (options_.target && apply_target) {
      ApplyTarget(options_.target->value, now);
    } else if (record_.revision > 0) {
      TellConfigKept();
    }
    SettleAppDir(has_apps && !apply_target);
    SettleNodes(has_history);
    if (record_ != result_.state->record()) result_.state->Commit(record_);
    result_.first_deployment = apply_target && !running_ && !has_apps;
    return std::move(result_);
  }

 private:
  void OpenState() {
    result_.state = std::make_unique<ServiceState>(lock_, running_);
    const spec::HttpOptions http = record_.intent.http;
    record_ = result_.state->record();
    if (record_.revision == 0) SetAddress(http);
  }

  [[nodiscard]] bool HasHistory() const {
    return record_.revision > 0 || !record_.fleet.clusters.empty();
  }

  void SetAddress(const spec::HttpOptions& http) {
    record_.intent.http.host = http.host;
    record_.intent.http.port = http.port;
  }

  // The same words name other code in another folder.
  [[nodiscard]] std::string TargetDigest() const {
    if (!options_.target) return {};
    return DigestOf(surroundings_.app_dir.string() + '\0' + options_.target->text);
  }

  // Applying it again would undo whatever has happened since, such as a rollback.
  [[nodiscard]] bool TargetIsKnown() const {
    const Intent& intent = record_.intent;
    return TargetDigest() == intent.target_digest ||
           (DigestOf(options_.target->text) == intent.deployed_digest &&
            intent.app_dir == surroundings_.app_dir);
  }

  void GetListeners() {
    const net::Address wanted{.host = options_.host.value_or(record_.intent.http.host),
                              .port = options_.port.value_or(record_.intent.http.port)};
    auto gateway = running_ ? FindGateway(layout_, record_.gateway) : std::nullopt;
    if (!gateway) {
      result_.listeners = Listen(wanted, options_.control_port.value_or(kDefaultControlPort));
      return;
    }
    result_.gateway = std::move(gateway->process);
    result_.listeners = std::move(gateway->listeners);
    const bool address_changed = record_.intent.http != result_.state->record().intent.http;
    if (options_.port || options_.host || address_changed) {
      WarnIfElsewhere(result_.listeners.requests, wanted);
    }
    if (options_.control_port) {
      WarnIfElsewhere(result_.listeners.control, {"127.0.0.1", *options_.control_port});
    }
  }

  void GetMetricsListener(const spec::HttpOptions& http) {
    MetricsPortWish wish{
        .host = options_.metrics_host, .port = options_.metrics_port, .adopting = running_};
    if (!wish.port) wish.port = MetricsPortFromEnvironment();
    if (!http.grpc.servicers.empty()) wish.grpc_port = http.grpc.port;
    MetricsPort opened = OpenMetricsPort(layout_, wish);
    result_.metrics_listener = std::move(opened.listener);
    if (!opened.warning.empty()) warnings_.push_back(std::move(opened.warning));
  }

  void WarnIfElsewhere(const Fd& listener, const net::Address& wanted) {
    const net::Address bound = net::BoundAddress(listener.get());
    const bool same_host = wanted.host == bound.host || wanted.host == "localhost";
    if (same_host && (wanted.port == bound.port || wanted.port == 0)) return;
    warnings_.push_back(
        fmt::format("the adopted service keeps {} instead of {}; shut it down to move it",
                    net::ToString(bound), net::ToString(wanted)));
  }

  void PrepareFolder() {
    // These would lead to ports that anything may have taken since.
    if (!running_) fs::remove(layout_.SavedRoutes());
    // The logs of a forgotten service would pass for this one's.
    if (!HasHistory()) {
      fs::remove_all(layout_.ClusterLogs());
      fs::remove_all(layout_.ReplicaLogs());
      fs::remove(layout_.Events());
      fs::remove(fs::path(layout_.Events()).replace_extension("1.log"));
    }
    for (const fs::path& folder : {layout_.Code(), layout_.Logs(), layout_.ReplicaLogs()}) {
      if (fs::create_directory(folder)) fs::permissions(folder, fs::perms::owner_all);
    }
    LogToFile(layout_.Logs() / "operator.log");
  }

  void ApplyTarget(const spec::ServeConfig& config, Time now) {
    ConfigChange change = TakeIn({.config = config}, surroundings_, CodeStore(layout_), {});
    SettleTlsFiles(change.http, surroundings_.app_dir);
    RequireGrpcPort(change.http.grpc, running_ ? record_.intent.http.grpc : spec::GrpcOptions(),
                    net::BoundAddress(result_.listeners.requests.get()));
    change.nothing_runs = !running_;
    record_ = WithConfig(record_, change, now);
    record_.intent.target_digest = TargetDigest();
    record_.intent.deployed_digest.clear();
  }

  void TellConfigKept() {
    console_.Tell(Severity::kInfo,
                  fmt::format("Keeping the last acknowledged config (revision {}, {}).{}",
                              record_.revision, Count(record_.intent.apps.size(), "application"),
                              options_.target ? " The target has been applied before; "
                                                "`muster deploy` applies it again."
                                              : ""));
  }

  void SettleAppDir(bool apps_kept) {
    std::string& app_dir = record_.intent.app_dir;
    std::error_code unreadable;
    if (!apps_kept || app_dir.empty() || app_dir == surroundings_.app_dir) {
      app_dir = surroundings_.app_dir;
    } else if (fs::is_directory(app_dir, unreadable)) {
      console_.Tell(Severity::kInfo, fmt::format("Keeping its folder, {}.", app_dir));
    } else {
      console_.Tell(Severity::kWarning,
                    fmt::format("the config's folder {} is gone; the next deploy imports from {}",
                                app_dir, surroundings_.app_dir.string()));
      app_dir = surroundings_.app_dir;
    }
    result_.surroundings = {.app_dir = app_dir, .python = surroundings_.python};
  }

  void SettleNodes(bool has_history) {
    engine::Machine& machine = result_.state->machine();
    std::vector<spec::Node> nodes;
    if (has_history) {
      for (engine::NodeState& state : machine.Nodes()) nodes.push_back(std::move(state.node));
    }
    std::string& digest = record_.intent.nodes_digest;
    const bool none_to_keep = nodes.empty() && !running_;
    if (options_.nodes && (none_to_keep || DigestOf(options_.nodes->text) != digest)) {
      digest = DigestOf(options_.nodes->text);
      machine.SetNodes(options_.nodes->value);
    } else if (none_to_keep) {
      digest.clear();
      machine.SetNodes({engine::DetectNode()});
    } else if (!digest.empty()) {
      console_.Tell(Severity::kInfo,
                    fmt::format("Keeping the {} of the earlier run.", Count(nodes.size(), "node")));
    } else if (!running_) {
      // The machine may have come back with other CPUs or GPUs.
      const spec::Node detected = engine::DetectNode();
      std::ranges::replace_if(
          nodes, [&](const spec::Node& node) { return node.name == detected.name; }, detected);
      machine.SetNodes(nodes);
    }
  }

  const FolderLock& lock_;
  const protocol::Layout& layout_;
  const RunOptions& options_;
  const Surroundings& surroundings_;
  Console& console_;
  bool running_;
  ServiceRecord record_;               // As it will be.
  std::vector<std::string> warnings_;  // Held until the log has its file.
  Startup result_;
};

}  // namespace

Startup StartUp(const FolderLock& lock, const RunOptions& options, const Surroundings& surroundings,
                Time now, Console& console) {
  return Starter(lock, options, surroundings, console).Run(now);
}

}  // namespace muster::service
