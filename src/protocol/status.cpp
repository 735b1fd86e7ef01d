#include "protocol/status.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/describe/enum_to_string.hpp>

#include "base/text.h"

namespace muster::protocol {
namespace {

template <typename Enum>
std::string UpperSnakeCase(Enum value) {
  return boost::to_upper_copy(ConstantToSnakeCase(boost::describe::enum_to_string(value, "k")));
}

}  // namespace

std::string RayName(AppState state) { return UpperSnakeCase(state); }
std::string RayName(DeploymentState state) { return UpperSnakeCase(state); }
std::string RayName(Trigger trigger) { return UpperSnakeCase(trigger); }
std::string RayName(ReplicaState state) { return UpperSnakeCase(state); }

}  // namespace muster::protocol
