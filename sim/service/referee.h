// Judges all that the operator does by what users asked for, what is stored, and what the gateway
// and the clusters really hold. It never sees the Service's memory. Throws sim::Violation.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "service/step.h"
#include "servicesim/probes.h"

namespace muster::service::model {

class ClusterModel;
struct World;

class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  void OnDeploy() { upgrade_failed_ = false; }
  void OnStore(const ServiceRecord& before, const ServiceRecord& after);
  // The input's step has been stored, or could not be.
  void OnHandled(const Input& input);
  void OnFreeze();
  void OnRunController(const ClusterId& id);
  void OnSplit(const protocol::Split& next);
  void OnTarget(const ClusterModel& cluster, const protocol::Target& target);
  void OnDeletion(const ClusterModel& cluster);

  // After everything that happens.
  void Look();

 private:
  // The most that an operator can have seen of one cause since it last saw that cause gone.
  struct Clock {
    Duration elapsed{};
    bool runs = false;
  };
  struct Clocks {
    Clock controller;
    std::map<std::string, Clock> apps;
  };

  void RunClocks();
  [[nodiscard]] bool Starved();
  [[nodiscard]] std::optional<Probe> CauseAgainst(const ClusterId& id, const Intent& intent);
  void JudgeNewCluster(const ServiceRecord& record, const ClusterRecord& cluster);
  void JudgeFailover(const ServiceRecord& record, const ClusterRecord& active);
  void JudgeFailedUpgrade(const ServiceRecord& before, const ClusterRecord& failed);
  void JudgeCapacity(const ClusterRecord& was, const ClusterRecord& is);
  static void JudgeSurge(const Fleet& before, const Fleet& after);
  void ExpectIdle(const ClusterModel& cluster);

  World& world_;
  std::map<ClusterId, Clocks> clocks_;
  Clock starvation_;
  Time looked_at_;
  Time disk_full_at_ = Time::min();
  std::vector<Time> attempts_;  // Since the config last changed.
  bool upgrade_failed_ = false;
};

}  // namespace muster::service::model
