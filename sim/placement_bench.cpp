// muster-placement-bench: what placing gangs of eight costs the scheduler, on a small and on a
// large cluster, when they come all at once and one at a time. Prints one line of JSON.
#include <array>
#include <ctime>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/error.h"
#include "scheduler/scheduler.h"

namespace muster::sim {
namespace {

using spec::kResourceUnit;

constexpr int kGangSize = 8;
constexpr int kNodesAGang = 5;
constexpr int kRounds = 15;

enum class Arrival { kAtOnce, kOneAtATime };

std::vector<scheduler::Node> Nodes(int count) {
  std::vector<scheduler::Node> nodes(count);
  for (int i = 0; i < count; ++i) {
    nodes[i] = {.name = fmt::format("node-{}", i),
                .resources = {{"CPU", 64 * kResourceUnit}, {"GPU", 8 * kResourceUnit}},
                .labels = {{"zone", std::to_string(i % 3)}}};
  }
  return nodes;
}

// Every strategy, some with a selector. Half are of one deployment, and the rest each of its own.
// Together they take three GPUs in four.
std::vector<protocol::ReservationRequest> Requests(int count) {
  std::vector<protocol::ReservationRequest> requests(count);
  for (int i = 0; i < count; ++i) {
    protocol::ReservationRequest& request = requests[i];
    request.epoch = i;
    request.group = i / 4 % 2 == 0 ? "shared" : std::to_string(i);
    request.strategy = static_cast<spec::Strategy>(i % 4);
    if (i % 5 == 0) request.tiers = {{{"zone", {"1"}}}, {}};
    const int gpus = std::array{8, 2, 1, 4}[i % 4];
    for (int member = 0; member < kGangSize; ++member) {
      request.bundles.push_back(
          {.resources = {{"CPU", 4 * kResourceUnit}, {"GPU", gpus * kResourceUnit}},
           .member = member});
    }
  }
  return requests;
}

double MillisecondsToPlace(int gangs, Arrival arrival) {
  const std::vector<protocol::ReservationRequest> requests = Requests(gangs);
  scheduler::Scheduler scheduler;
  scheduler.Load(Nodes(gangs * kNodesAGang), {});

  const std::clock_t began = std::clock();
  std::size_t placed = 0;
  for (const protocol::ReservationRequest& request : requests) {
    scheduler.Reserve(request);
    if (arrival == Arrival::kOneAtATime) placed += scheduler.Decide().granted.size();
  }
  placed += scheduler.Decide().granted.size();
  const std::clock_t took = std::clock() - began;
  Require(placed == requests.size(), "every gang is placed");
  return 1000.0 * took / CLOCKS_PER_SEC;
}

// Means of CPU time. The sizes take turns of equal length, so that noise falls on both alike.
std::string Figures(std::string_view name, Arrival arrival) {
  constexpr int kTimesLarger = 10;
  double small = 0;
  double large = 0;
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < kTimesLarger; ++i) small += MillisecondsToPlace(100, arrival);
    large += MillisecondsToPlace(100 * kTimesLarger, arrival);
  }
  return fmt::format(R"("{0}_small_ms": {1:.3f}, "{0}_large_ms": {2:.3f})", name,
                     small / kTimesLarger / kRounds, large / kRounds);
}

}  // namespace
}  // namespace muster::sim

int main() {
  namespace sim = muster::sim;
  fmt::print("{{{}, {}}}\n", sim::Figures("at_once", sim::Arrival::kAtOnce),
             sim::Figures("in_turn", sim::Arrival::kOneAtATime));
}
