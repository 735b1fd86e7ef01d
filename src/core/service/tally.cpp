#include "service/tally.h"

#include <cmath>

namespace muster::service {
namespace {

constexpr double kFadedWeight = 100;
constexpr double kMinReplies = 20;
constexpr double kMinErrors = 5;
constexpr double kMinDifference = 0.05;
// High, because the test is repeated several times a second for the length of an upgrade.
constexpr double kStandardErrors = 4;

double RateOf(const Tally& tally) { return tally.server_errors / tally.replies; }

}  // namespace

Tally operator+(const Tally& left, const Tally& right) {
  return {left.replies + right.replies, left.server_errors + right.server_errors};
}

Tally Faded(const Tally& tally) {
  if (tally.replies <= kFadedWeight) return tally;
  return {kFadedWeight, kFadedWeight * RateOf(tally)};
}

// A one-sided z-test of two proportions.
bool ClearlyWorse(const Tally& candidate, const Tally& baseline) {
  if (candidate.replies < kMinReplies || baseline.replies < kMinReplies) return false;
  const double difference = RateOf(candidate) - RateOf(baseline);
  if (candidate.server_errors < kMinErrors || difference < kMinDifference) return false;
  const double pooled = RateOf(candidate + baseline);
  const double variance = pooled * (1 - pooled) * (1 / candidate.replies + 1 / baseline.replies);
  return difference >= kStandardErrors * std::sqrt(variance);
}

}  // namespace muster::service
