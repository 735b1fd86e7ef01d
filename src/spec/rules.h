// The rules that tables of keys are made of. Each target must outlive its rule.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spec/field.h"
#include "spec/model.h"

namespace muster::spec {

// About three years: sums of such durations still fit a count of nanoseconds.
inline constexpr double kMaxSeconds = 100'000'000;
inline constexpr double kMillisecond = 0.001;

Rule Boolean(bool& target);
Rule Integer(int& target, int min, int max);
Rule Number(double& target, double min, double max);
Rule Seconds(Duration& target, double min);
Rule SecondsOrNever(std::optional<Duration>& target);  // 0 is never.
Rule Name(std::string& target);
Rule TextList(std::vector<std::string>& target);

// An amount of `resource`. Zero removes it from `target`.
Rule Amount(Resources& target, std::string resource);

// One of `names`. `choose` is given its index.
Rule Choice(std::vector<std::string_view> names, std::function<void(std::size_t)> choose);

template <typename T>
Rule OneOf(T& target, const std::vector<std::pair<std::string_view, T>>& choices) {
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  return Choice(std::move(names),
                [&target, choices](std::size_t i) { target = choices[i].second; });
}

// A nested map.
Rule Section(std::vector<Key> keys);

// Calls `read(field, target)`.
template <typename T>
Rule With(void (*read)(const Field&, T&), T& target) {
  return [read, &target](const Field& field) { read(field, target); };
}

// Values that ask for nothing, besides null and empty ones.
using Defaults = std::vector<std::string_view>;

// A Ray feature that Muster lacks: an error.
Rule Unsupported(std::string_view feature, Defaults defaults = {});

// A Ray key with no meaning here: a warning.
Rule NoEffect(std::string_view reason, Defaults defaults = {});

// Both, in order.
Rule Both(Rule first, Rule second);

// A key that people put at the wrong level.
Key Misplaced(std::string_view name, std::string_view home);

// Reports that `field` asks for a Ray feature that Muster lacks.
void Refuse(const Field& field, std::string_view feature);

}  // namespace muster::spec
