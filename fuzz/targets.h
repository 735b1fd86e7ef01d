// What is fuzzed. Each target takes any bytes, and aborts if a property fails to hold for them.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace muster::fuzz {

void Config(std::string_view input);
void Selector(std::string_view input);
void Messages(std::string_view input);
void Packs(std::string_view input);
void Records(std::string_view input);
void Driver(std::string_view input);
void Http(std::string_view input);
void GrpcReplies(std::string_view input);
void Ports(std::string_view input);
void ReplicaMetrics(std::string_view input);

using Target = void (*)(std::string_view);

// By the name of its folder under inputs/. Throws Error if there is none.
Target TargetNamed(std::string_view name);

// Nothing if `read` refuses its input. Any other exception is a fault.
template <typename Read>
std::optional<std::invoke_result_t<Read>> UnlessRefused(Read read) {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<std::string_view> Lines(std::string_view input);

// Pieces of `size` bytes, but for the last.
std::vector<std::string_view> Cut(std::string_view input, std::size_t size);

// A small size to cut by, which differs from one input to the next.
inline std::size_t OddSize(std::string_view input) { return 2 + (input.size() % 11); }

}  // namespace muster::fuzz
