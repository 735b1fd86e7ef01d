// All the decisions of the Kubernetes engine. It is told what is asked and what is seen, in any
// order, and says what to do about it. No I/O and no clock.
#pragma once

#include <string>
#include <vector>

#include "engine/kubernetes/state.h"
#include "engine/kubernetes/survey.h"

namespace muster::engine::pods {

class Foreman {
 public:
  Foreman(std::string pod_prefix, Term term, spec::PodConfig config);

  // These are as in Engine. Recover comes after the first lists of Pods and Nodes.
  [[nodiscard]] protocol::Inventory Recover(Time now);
  void Reserve(protocol::ReservationRequest request);
  void DemandProof(Epoch epoch);
  void Release(Epoch epoch, Time now);
  void Park(Epoch epoch, const std::string& pool);
  [[nodiscard]] std::vector<protocol::NodeUse> Uses() const;
  [[nodiscard]] scheduler::Floor Survey() const { return FloorOf(state_, Uses()); }

  void SeePod(Pod pod);
  void ForgetPod(const std::string& name);
  // Returns whether that is news.
  bool SeeNode(Node node);
  void ForgetNode(const NodeName& name);

  void CreateFailed(const CreatePod& command, const std::string& message, Time now);
  void DeleteFailed(const std::string& pod, Time now);

  // Of the runner in that part.
  void SetReachable(const Part& part, bool reachable, Time now);
  void NoteExit(const Part& part);
  [[nodiscard]] bool GrantRankLease(const Part& part, Time now);

  // Call it after any of the above, and when the last step asked to be woken.
  [[nodiscard]] Step Advance(Time now);

 private:
  Reservation* Find(Epoch epoch);
  Reservation& FindOrAdd(Epoch epoch);
  Place* PlaceOf(const Part& part);

  State state_;
  std::vector<protocol::EngineEvent> news_;  // For the next step.
};

}  // namespace muster::engine::pods
