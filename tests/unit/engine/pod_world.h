// A Foreman in a model of Kubernetes: a scheduler that binds one Pod at a time, kubelets, and time.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "engine/kubernetes/foreman.h"

namespace muster::engine::pods {

inline spec::Resources Cpus(double count) {
  return {{"CPU", static_cast<std::int64_t>(count * spec::kResourceUnit)}};
}

// One group, "workers", with no amounts and no cap.
spec::PodConfig PlainConfig();

Node ReadyNode(const NodeName& name, int cpus, spec::Labels labels = {});

// For `members` replicas of one CPU each.
protocol::ReservationRequest Gang(Epoch epoch, int members);

class PodWorld {
 public:
  PodWorld(spec::PodConfig config, const std::vector<Node>& given, unsigned seed = 1);

  Foreman* operator->() { return &*foreman_; }

  void Run(Duration span);
  // Returns how long that took. Fails the test after ten minutes of the model's time.
  Duration Until(const std::function<bool()>& condition);

  void Hold(const protocol::ReservationRequest& request);
  void Release(Epoch epoch) { foreman_->Release(epoch, now); }
  void SetNode(const Node& node);

  // Its kubelet and its runners fall silent, and Kubernetes notices.
  void CutOff(const NodeName& name);

  // The next term's.
  protocol::Inventory RestartController();

  [[nodiscard]] std::vector<Pod> PodsOf(Epoch epoch) const;

  Time now{std::chrono::hours(1)};
  std::map<NodeName, Node> nodes;
  std::map<Epoch, protocol::ReservationWaiting> waiting;
  std::map<Epoch, protocol::ReservationHeld> held;  // By the request that it answers.
  std::map<Epoch, protocol::ReservationLost> lost;
  std::set<Epoch> gone;
  int created = 0;

 private:
  struct Entry {
    Pod pod;
    PodPlan plan;
  };

  void Tick();
  void Obey(const Command& command);
  void Note(const protocol::EngineEvent& event);
  void Schedule(Entry& entry);
  void Remove(const std::string& name);

  spec::PodConfig config_;
  Term term_ = 0;
  std::optional<Foreman> foreman_;
  std::map<std::string, Entry> pods_;
  std::set<NodeName> silent_;
  std::mt19937 random_;
};

}  // namespace muster::engine::pods
