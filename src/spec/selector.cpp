#include "spec/selector.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::spec {

bool Holds(const LabelTerm& term, const Labels& labels) {
  const auto label = labels.find(term.key);
  const bool named = label != labels.end() &&
                     (term.values.empty() || std::ranges::count(term.values, label->second) != 0);
  return named != term.negated;
}

std::string FormatValues(const LabelTerm& term) {
  const std::string_view negation = term.negated ? "!" : "";
  if (term.values.empty()) return fmt::format("{}exists()", negation);
  if (term.values.size() == 1) return fmt::format("{}{}", negation, term.values.front());
  return fmt::format("{}in({})", negation, fmt::join(term.values, ","));
}

}  // namespace muster::spec
