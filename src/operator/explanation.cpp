#include "operator/explanation.h"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "protocol/wording.h"
#include "service/concerns.h"
#include "service/refusal.h"
#include "spec/findings.h"

namespace muster::service {
namespace {

using protocol::Concern;

constexpr std::size_t kMaxRanksShown = 256;
// A longer word is no slip of the pen, and comparing it with every name would take long.
constexpr std::size_t kLongestMisspelling = 100;

std::vector<Concern> ClustersConcerns(const ServiceStatus& status) {
  std::vector<Concern> concerns;
  for (const ClusterOverview& cluster : status.overview.clusters) {
    if (cluster.role >= Role::kRetiring) continue;
    const ControllerReport report = status.ReportOf(cluster.id);
    for (Concern concern : report.status->concerns) {
      // Or it would be taken for a trouble of what serves.
      if (cluster.role == Role::kPending) {
        concern.cause = fmt::format("{} This is in the new cluster, which has {}% of the traffic.",
                                    protocol::AsSentence(concern.cause), cluster.traffic_percent);
      }
      concerns.push_back(std::move(concern));
    }
  }
  return concerns;
}

bool HasSilentController(const ServiceStatus& status, const ClusterOverview& cluster) {
  return cluster.role < Role::kRetiring && !status.ReportOf(cluster.id).error.empty();
}

// A controller may have ignored this very request, before the service's own next question.
std::vector<Concern> ServicesConcerns(const ServiceStatus& status) {
  std::vector<Concern> concerns = status.overview.concerns;
  for (const ClusterOverview& cluster : status.overview.clusters) {
    if (!HasSilentController(status, cluster)) continue;
    auto found = std::ranges::find_if(concerns, [&](const Concern& concern) {
      return concern.cluster == cluster.id && concern.subject == kTheController;
    });
    if (found == concerns.end())
      found = concerns.insert(found, ExplainSilentController(cluster.id));
    // The platform may know why, as from the state of its Pod.
    if (found->kind == "controller_silent") found->detail = status.ReportOf(cluster.id).error;
  }
  return concerns;
}

// All that one name stands for. A name may be both an application's and a node's, say.
class Topic {
 public:
  Topic(const ServiceStatus& status, const std::vector<Concern>& concerns, std::string name)
      : name_(std::move(name)) {
    for (const ClusterOverview& cluster : status.overview.clusters) Know(cluster.id);
    for (const auto& [cluster, report] : status.controllers) {
      for (const NodeName& node : report.status->nodes) Know(node);
      for (const protocol::AppStatus& app : report.status->apps) KnowApp(cluster, app);
    }
    for (const Concern& concern : concerns) {
      for (const NodeName& node : concern.nodes) Know(node);
      for (const ReplicaId& replica : concern.replicas) Know(replica);
    }
  }

  // Most names come from the controllers, so a silent one may well have this one.
  void RequireKnown(const ServiceStatus& status) const {
    if (known_.contains(name_)) return;
    for (const ClusterOverview& cluster : status.overview.clusters) {
      if (!HasSilentController(status, cluster)) continue;
      throw Refusal(Refusal::Kind::kUnavailable,
                    fmt::format("cannot tell what {} is while the controller of cluster {} does "
                                "not answer. `muster explain` with no name says more",
                                spec::Quote(name_), cluster.id));
    }
    std::string message =
        "no application, deployment, node, cluster or replica is named " + spec::Quote(name_);
    if (!known_.empty() && name_.size() <= kLongestMisspelling) {
      message += "; " + spec::SuggestNearest(name_, {known_.begin(), known_.end()});
    }
    throw Refusal(Refusal::Kind::kNotFound, message);
  }

  [[nodiscard]] bool IsNamedIn(const Concern& concern) const {
    return concern.cluster == name_ || std::ranges::count(concern.nodes, name_) != 0 ||
           std::ranges::count(concern.replicas, name_) != 0;
  }

  [[nodiscard]] bool Overlaps(const Concern& concern) const {
    return std::ranges::any_of(parts_, [&](const Part& part) { return part.Overlaps(concern); });
  }

 private:
  // An application, or a deployment or rank of it.
  struct Part {
    ClusterId cluster;
    std::string app;
    std::string deployment;
    std::optional<int> rank;

    // What concerns the whole concerns the part.
    [[nodiscard]] bool Overlaps(const Concern& concern) const {
      const auto within = [](const std::string& theirs, const std::string& ours) {
        return theirs.empty() || ours.empty() || theirs == ours;
      };
      return within(concern.cluster, cluster) && within(concern.app, app) &&
             within(concern.deployment, deployment) &&
             (!rank || concern.ranks.empty() || std::ranges::binary_search(concern.ranks, *rank));
    }
  };

  bool Know(const std::string& name) {
    if (!name.empty()) known_.insert(name);
    return name == name_;
  }

  void KnowApp(const ClusterId& cluster, const protocol::AppStatus& status) {
    const std::string& app = status.submission.config.name;
    if (Know(app)) parts_.push_back({cluster, app});
    for (const protocol::DeploymentStatus& deployment : status.deployments) {
      const std::string& name = deployment.target.launch.deployment;
      if (Know(name) || Know(fmt::format("{}/{}", app, name)))
        parts_.push_back({cluster, app, name});
      for (const protocol::ReplicaStatus& replica : deployment.replicas) {
        Know(replica.node);
        if (Know(replica.id)) parts_.push_back({cluster, app, name, replica.rank});
      }
    }
  }

  std::string name_;
  std::set<std::string> known_;
  std::vector<Part> parts_;
};

api::Concern PublicViewOf(Concern concern) {
  if (concern.cause.find(concern.detail) != std::string::npos) concern.detail.clear();
  concern.ranks.resize(std::min(concern.ranks.size(), kMaxRanksShown));
  return {.kind = std::move(concern.kind),
          .severity = concern.severity,
          .cluster = std::move(concern.cluster),
          .app = std::move(concern.app),
          .deployment = std::move(concern.deployment),
          .node = concern.nodes.size() == 1 ? concern.nodes.front() : "",
          .subject = std::move(concern.subject),
          .cause = std::move(concern.cause),
          .cure = std::move(concern.cure),
          .detail = std::move(concern.detail),
          .ranks = std::move(concern.ranks)};
}

}  // namespace

api::Explanation ExplanationOf(const ServiceStatus& status, const std::string& name) {
  std::vector<Concern> concerns = ClustersConcerns(status);
  std::optional<Topic> topic;
  if (!name.empty()) {
    topic.emplace(status, concerns, name).RequireKnown(status);
    // Those without an application are of tasks.
    std::erase_if(concerns, [&](const Concern& concern) {
      return !topic->IsNamedIn(concern) && (concern.app.empty() || !topic->Overlaps(concern));
    });
  }
  for (Concern& concern : ServicesConcerns(status)) {
    if (topic && !topic->IsNamedIn(concern) && !topic->Overlaps(concern)) continue;
    concerns.push_back(std::move(concern));
  }
  protocol::SortWorstFirst(concerns);
  api::Explanation explanation;
  for (Concern& concern : concerns)
    explanation.concerns.push_back(PublicViewOf(std::move(concern)));
  return explanation;
}

}  // namespace muster::service
