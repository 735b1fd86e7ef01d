// Small text helpers that several modules share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace muster {

// Muster's version, such as "0.1.0".
std::string_view Version();

// "kSomeValue" becomes "some_value".
std::string ConstantToSnakeCase(std::string_view constant);

// "1 node", "2 nodes".
std::string Count(std::size_t count, std::string_view noun);

}  // namespace muster
