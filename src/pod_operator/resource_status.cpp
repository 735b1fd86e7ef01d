#include "pod_operator/resource_status.h"

#include <algorithm>
#include <utility>

#include "base/json.h"

namespace muster::service {
namespace {

constexpr std::size_t kMaxStatusMessageBytes = 2000;

// A traceback has its cause at the end. The result is valid UTF-8, so it reads back the same.
kube::Json Abridged(std::string message) {
  if (constexpr std::size_t kHalf = kMaxStatusMessageBytes / 2; message.size() > 2 * kHalf) {
    message.replace(kHalf, message.size() - 2 * kHalf, "\n[...]\n");
  }
  return kube::Json::parse(Dump(message));
}

kube::Json StateAndMessage(const std::string& state, const std::string& message) {
  kube::Json view{{"status", state}};
  if (!message.empty()) view["message"] = Abridged(message);
  return view;
}

bool WasHeard(const ControllerReport& report) { return report.status->term != 0; }

kube::Json ApplicationStatuses(const protocol::ClusterStatus& status) {
  kube::Json apps = kube::Json::object();
  for (const protocol::AppStatus& app : status.apps) {
    kube::Json view = StateAndMessage(RayName(app.state), app.message);
    for (const protocol::DeploymentStatus& deployment : app.deployments) {
      view["serveDeploymentStatuses"][deployment.target.launch.deployment] =
          StateAndMessage(RayName(deployment.state), deployment.message);
    }
    apps[app.submission.config.name] = std::move(view);
  }
  return apps;
}

// Such as "3/4".
std::string ReplicaCounts(const protocol::ClusterStatus& status) {
  std::ptrdiff_t running = 0;
  std::ptrdiff_t wanted = 0;
  for (const protocol::AppStatus& app : status.apps) {
    for (const protocol::DeploymentStatus& deployment : app.deployments) {
      wanted += deployment.target_replicas;
      running += std::ranges::count_if(deployment.replicas, [](const auto& replica) {
        return replica.state != protocol::ReplicaState::kStarting &&
               replica.state != protocol::ReplicaState::kStopping;
      });
    }
  }
  return fmt::format("{}/{}", running, wanted);
}

class StatusMaker {
 public:
  StatusMaker(const kube::Names& names, const ServiceStatus& status, const ResourceFacts& facts,
              const kube::Json& previous, Time now)
      : names_(names), status_(status), facts_(facts), previous_(previous), now_(now) {}

  kube::Json Make() {
    const std::int64_t earlier = previous_.value("observedGeneration", std::int64_t{0});
    generation_ = Lags() ? earlier : std::max(earlier, facts_.generation);
    const Condition ready = ReadyCondition();
    made_ = {{"observedGeneration", generation_},
             {"revision", status_.overview.revision},
             {"serviceStatus", ready.holds ? "Running" : ""},
             {"numServeEndpoints", ready.holds ? facts_.ready_gateways : 0}};
    AddCluster("activeServiceStatus", Role::kActive);
    AddCluster("pendingServiceStatus", Role::kPending);
    made_["replicas"] = ActiveIsUnheard() ? kube::TextAt(previous_, "/replicas")
                                          : ReplicaCounts(*status_.ReportOf(status_.active).status);
    AddConditions(ready);
    made_["lastUpdateTime"] = kube::TextAt(previous_, "/lastUpdateTime");
    if (made_ != previous_) made_["lastUpdateTime"] = kube::Timestamp(now_);
    return made_;
  }

 private:
  [[nodiscard]] const ClusterOverview* Find(Role role) const {
    const auto& clusters = status_.overview.clusters;
    const auto found = std::ranges::find(clusters, role, &ClusterOverview::role);
    return found == clusters.end() ? nullptr : &*found;
  }

  // Whether the applications' states are still those of an earlier generation.
  [[nodiscard]] bool Lags() const {
    return std::ranges::any_of(status_.overview.clusters, [&](const ClusterOverview& cluster) {
      const ControllerReport report = status_.ReportOf(cluster.id);
      return cluster.id == status_.latest && report.error.empty() &&
             report.status->revision < cluster.revision;
    });
  }

  [[nodiscard]] bool ActiveIsUnheard() const {
    return !WasHeard(status_.ReportOf(status_.active)) &&
           kube::TextAt(previous_, "/activeServiceStatus/rayClusterName") ==
               names_.Cluster(status_.active);
  }

  [[nodiscard]] kube::Json Earlier(const std::string& type) const {
    for (const kube::Json& condition : previous_.value("conditions", kube::Json::array())) {
      if (kube::TextAt(condition, "/type") == type) return condition;
    }
    return kube::Json::object();
  }

  // As with KubeRay, it first holds when all applications run, and then for as long as one serves.
  [[nodiscard]] Condition ReadyCondition() const {
    Condition ready = status_.overview.conditions.front();
    const std::string was = kube::TextAt(Earlier(ready.type), "/reason");
    const ClusterOverview* active = Find(Role::kActive);
    if (active == nullptr) return ready;
    if (ActiveIsUnheard() && was == "NonZeroServeEndpoints") ready = {ready.type, true, was, ""};
    const auto unready = [&](std::string reason, std::string message) {
      return Condition{ready.type, false, std::move(reason), std::move(message)};
    };
    if (status_.overview.revision == 0 && !facts_.rejection.empty()) {
      return unready("ValidationFailed", facts_.rejection);
    }
    const bool is_new = was != "NonZeroServeEndpoints" && was != "ZeroServeEndpoints";
    if (is_new && !active->ready) return unready("Initializing", active->message);
    if (is_new && status_.http.host.empty()) {
      return unready("Initializing", "There is no Service before the gateways yet.");
    }
    if (!ready.holds || facts_.ready_gateways > 0) return ready;
    const std::string& trouble = facts_.gateway_trouble;
    return unready(is_new ? "Initializing" : "ZeroServeEndpoints",
                   trouble.empty() ? "No gateway is ready." : "No gateway is ready: " + trouble);
  }

  void AddCluster(const std::string& key, Role role) {
    const ClusterOverview* cluster = Find(role);
    if (cluster == nullptr) return;
    const std::string name = names_.Cluster(cluster->id);
    const ControllerReport report = status_.ReportOf(cluster->id);
    const bool is_known = kube::TextAt(previous_, "/" + key + "/rayClusterName") == name;
    kube::Json& view = made_[key] = is_known ? previous_[key] : kube::Json::object();
    view["rayClusterName"] = name;
    view["targetCapacity"] = cluster->capacity_percent;
    view["trafficRoutedPercent"] = cluster->traffic_percent;
    view.erase("message");
    if (WasHeard(report)) view["applicationStatuses"] = ApplicationStatuses(*report.status);
    if (report.error != ControllerReport().error && !report.error.empty()) {
      view["message"] = Abridged(report.error);
    }
  }

  // Beside the two that RayService always has, only those that hold.
  void AddConditions(const Condition& ready) {
    std::vector<Condition> conditions = status_.overview.conditions;
    conditions.front() = ready;
    conditions.push_back(
        {"SpecRejected", !facts_.rejection.empty(), "ValidationFailed", facts_.rejection});
    conditions.push_back(
        {"ObjectsRefused", !facts_.apply_faults.empty(), "ApplyFailed", facts_.apply_faults});
    for (const Condition& condition : conditions) {
      if (!condition.holds && condition.type != "Ready" && condition.type != "UpgradeInProgress") {
        continue;
      }
      const std::string state = condition.holds ? "True" : "False";
      const kube::Json earlier = Earlier(condition.type);
      made_["conditions"].push_back(
          {{"type", condition.type},
           {"status", state},
           {"reason", condition.reason},
           {"message", Abridged(condition.message)},
           {"observedGeneration", generation_},
           {"lastTransitionTime", kube::TextAt(earlier, "/status") == state
                                      ? kube::TextAt(earlier, "/lastTransitionTime")
                                      : kube::Timestamp(now_)}});
    }
  }

  const kube::Names& names_;
  const ServiceStatus& status_;
  const ResourceFacts& facts_;
  const kube::Json& previous_;
  Time now_;
  std::int64_t generation_ = 0;
  kube::Json made_;
};

}  // namespace

kube::Json ResourceStatusOf(const kube::Names& names, const ServiceStatus& status,
                            const ResourceFacts& facts, const kube::Json& previous, Time now) {
  return StatusMaker(names, status, facts, previous, now).Make();
}

}  // namespace muster::service
