// An application as a simulated user writes it.
#pragma once

#include <optional>
#include <string>

#include "sim/pipeline.h"
#include "spec/model.h"

namespace muster::sim {

// What is wrong with a version of the code.
// clang-format off
BOOST_DEFINE_ENUM_CLASS(Flaw, kNone, kImportFails, kStartFails, kRankOneFails, kStartHangs,
                        kCrashesSoon, kRefusesNewRanks, kCalleeFails)
// clang-format on

// The user_configs on which reconfigure raises, and on which it takes a minute.
inline constexpr int kBadConfig = 13;
inline constexpr int kSlowConfig = 60;

// In gangs.
struct Bounds {
  int min = 0;
  int max = 1;
};

inline constexpr int kTargetOngoing = 2;

struct AppModel {
  std::string name = "app";
  int version = 1;
  Flaw flaw = Flaw::kNone;
  int gangs = 1;
  int cpus = 1;
  std::optional<int> config;
  int max_ongoing_requests = 5;
  int max_per_node = 0;
  double batch_share = 0.2;
  bool exclusive = false;
  std::optional<spec::GangConfig> gang;
  std::optional<Bounds> autoscaling;  // In place of `gangs`.
  bool refills_in_place = false;
  Pipeline pipeline = Pipeline::kAlone;  // All of the above is the ingress's.
  bool calls_at_start = false;           // Each constructor calls its callees.

  [[nodiscard]] int GangSize() const { return gang ? gang->size : 1; }
  [[nodiscard]] int Takers() const {
    return gang && gang->route_to == spec::RouteTo::kLeader ? 1 : GangSize();
  }

  // How many replicas it should come to rest at under a constant load.
  [[nodiscard]] int ReplicasFor(int load, std::optional<double> capacity) const;

  [[nodiscard]] bool Sound() const { return flaw == Flaw::kNone && config != kBadConfig; }

  // Whether a replica with these is this very version.
  [[nodiscard]] bool Matches(const spec::Launch& launch, const spec::Tuning& tuning) const;
};

std::string Describe(const AppModel& app);
spec::Submission SubmissionOf(const AppModel& app, std::int64_t revision);

spec::Code CodeOf(const AppModel& app);
Flaw FlawOf(const spec::Code& code);
Pipeline PipelineOf(const spec::Code& code);
bool CallsAtStart(const spec::Code& code);
bool HasConfig(const spec::Tuning& tuning, int config);

}  // namespace muster::sim
