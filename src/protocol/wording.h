// What all who word a Concern share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/status.h"

namespace muster::protocol {

// The cure for what needs none.
inline constexpr const char* kOnlyWait = "Wait: this ends by itself.";

// With a capital and a full stop.
[[nodiscard]] std::string AsSentence(std::string_view clause);

// "needs 1 GPU: 2 nodes have no GPU; add a node". The cure may be empty.
[[nodiscard]] std::string WithCure(std::string_view reason, std::string_view cure);

// "a", "a and b", "a, b and c". Requires at least one.
[[nodiscard]] std::string Listed(const std::vector<std::string>& items);

// "42 s", "3 min 5 s", "2 h 10 min". Less than nothing is "0 s".
[[nodiscard]] std::string Roughly(Duration duration);

// Keeps the order among equals.
void SortWorstFirst(std::vector<Concern>& concerns);

}  // namespace muster::protocol
