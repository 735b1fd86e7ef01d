#pragma once

#include <string>

#include <boost/describe/enum_to_string.hpp>

#include "base/text.h"

namespace muster::sim {

// "strict_pack" for kStrictPack.
template <typename Enum>
std::string Word(Enum value) {
  return ConstantToSnakeCase(boost::describe::enum_to_string(value, "k"));
}

}  // namespace muster::sim
