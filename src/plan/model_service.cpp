#include "plan/model_service.h"

#include <utility>

#include <fmt/core.h>

#include "base/overloaded.h"
#include "core/status.h"

namespace muster::plan {

ModelService::ModelService(Stage& stage, const Question& question)
    : stage_(stage), record_(question.record), service_([this] { return NewId(); }) {
  // A plan ends where a change comes to rest, and not with the failovers that could follow.
  record_.intent.service.app_unhealthy_limit.reset();
  record_.intent.service.controller_unreachable_limit.reset();
  for (const Snapshot& cluster : question.clusters) {
    clusters_.try_emplace(cluster.cluster, stage, cluster);
  }
}

void ModelService::RunUntilQuiet() {
  // The controllers know their runners before the change reaches them.
  for (auto& [id, cluster] : clusters_) cluster.Work();
  inbox_.emplace_back(service::Wake{});
  do {
    // A status costs as much as there are replicas, so it is given only of a cluster at rest.
    for (; !inbox_.empty(); inbox_.pop_front()) Decide(inbox_.front());
    BringClustersToRest();
    AnswerQuestions();
  } while (!inbox_.empty() || SkipToNextAlarm());
}

ClusterId ModelService::NewId() {
  return ++clusters_made_ == 1 ? ClusterId(kNewCluster)
                               : fmt::format("{}-{}", kNewCluster, clusters_made_);
}

void ModelService::Decide(const service::Input& input) {
  stage_.checkpoint();
  service::Step step = service_.Handle(record_, input, stage_.agenda.now());
  if (step.record) record_ = *std::move(step.record);
  wake_at_ = step.wake_at;
  for (const service::Command& command : step.commands) Run(command);
}

void ModelService::Run(const service::Command& command) {
  const Overloaded run{
      [&](const service::RunController& start) {
        clusters_.try_emplace(start.cluster, stage_, Snapshot{.cluster = start.cluster});
      },
      [&](const service::SendTarget& send) { clusters_.at(send.cluster).Tell(send.target); },
      [&](const service::AskStatus& ask) { asked_.insert(ask.cluster); },
      [&](const service::SendSplit& send) {
        // With no requests, a second report would tell nothing, and be asked for again for ever.
        if (std::exchange(split_, send.split) == send.split) return;
        inbox_.emplace_back(protocol::TrafficReport{.split = send.split});
      },
      [&](const service::DeleteCluster& deletion) {
        doomed_.insert(deletion.cluster);
        asked_.erase(deletion.cluster);
      },
      [](const service::TearDown&) {},
      [](const protocol::Event&) {},
  };
  std::visit(run, command);
}

void ModelService::AnswerQuestions() {
  for (const ClusterId& id : std::exchange(doomed_, {})) {
    clusters_.erase(id);
    stage_.engine.Close(id);
    inbox_.emplace_back(service::ClusterDeleted{id});
  }
  for (const ClusterId& id : std::exchange(asked_, {})) {
    service::ControllerReplied replied{.cluster = id};
    replied.reply.status = core::StatusOf(clusters_.at(id).state(), stage_.agenda.now());
    inbox_.emplace_back(std::move(replied));
    changed_.erase(id);
  }
  for (const ClusterId& id : std::exchange(changed_, {})) {
    inbox_.emplace_back(service::ControllerChanged{id});
  }
}

void ModelService::BringClustersToRest() {
  while (true) {
    bool worked = false;
    for (auto& [id, cluster] : clusters_) {
      if (!cluster.Work()) continue;
      worked = true;
      changed_.insert(id);
    }
    if (worked) continue;
    if (stage_.agenda.empty()) return;
    stage_.agenda.RunNext();
  }
}

// False if there is none.
bool ModelService::SkipToNextAlarm() {
  std::optional<Time> next = wake_at_;
  for (const auto& [id, cluster] : clusters_) next = core::Earlier(next, cluster.NextAlarm());
  if (!next) return false;
  stage_.agenda.SkipTo(*next);
  for (auto& [id, cluster] : clusters_) {
    if (cluster.NextAlarm() == next) cluster.Tell(core::Wake{});
  }
  inbox_.emplace_back(service::Wake{});
  return true;
}

}  // namespace muster::plan
