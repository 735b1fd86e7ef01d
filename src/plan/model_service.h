// An operator that takes the record over: the real Service, and a model of each cluster.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "plan/model_cluster.h"
#include "service/service.h"

namespace muster::plan {

class ModelService {
 public:
  ModelService(Stage& stage, const Question& question);
  ModelService(const ModelService&) = delete;

  // Returns once nothing more would happen.
  void RunUntilQuiet();

  [[nodiscard]] const service::Fleet& fleet() const { return record_.fleet; }
  // Those that are left.
  [[nodiscard]] const std::map<ClusterId, ModelCluster>& clusters() const { return clusters_; }

 private:
  ClusterId NewId();
  void Decide(const service::Input& input);
  void Run(const service::Command& command);
  void AnswerQuestions();
  void BringClustersToRest();
  bool SkipToNextAlarm();

  Stage& stage_;
  service::ServiceRecord record_;
  service::Service service_;
  std::map<ClusterId, ModelCluster> clusters_;
  std::deque<service::Input> inbox_;
  std::set<ClusterId> asked_;    // For a status.
  std::set<ClusterId> changed_;  // Since the service last heard of them.
  std::set<ClusterId> doomed_;   // They go once nothing on the agenda is theirs.
  std::optional<protocol::Split> split_;
  std::optional<Time> wake_at_;
  int clusters_made_ = 0;
};

}  // namespace muster::plan
