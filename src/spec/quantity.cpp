#include "spec/quantity.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "spec/model.h"

namespace muster::spec {

std::optional<std::int64_t> ParseQuantity(std::string_view text) {
  using Suffix = std::pair<std::string_view, double>;
  static constexpr auto kSuffixes = std::to_array<Suffix>({{"n", 1e-9},
                                                           {"u", 1e-6},
                                                           {"m", 1e-3},
                                                           {"", 1},
                                                           {"k", 1e3},
                                                           {"M", 1e6},
                                                           {"G", 1e9},
                                                           {"T", 1e12},
                                                           {"P", 1e15},
                                                           {"E", 1e18},
                                                           {"Ki", 0x1p10},
                                                           {"Mi", 0x1p20},
                                                           {"Gi", 0x1p30},
                                                           {"Ti", 0x1p40},
                                                           {"Pi", 0x1p50},
                                                           {"Ei", 0x1p60}});
  constexpr double kLargestAmount = 0x1p62;

  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  const auto suffix =
      std::ranges::find(kSuffixes, std::string_view(rest, text.end()), &Suffix::first);
  if (error != std::errc() || suffix == kSuffixes.end() || !std::isfinite(number) || number < 0) {
    return std::nullopt;
  }
  return std::llround(std::min(number * suffix->second * kResourceUnit, kLargestAmount));
}

}  // namespace muster::spec
