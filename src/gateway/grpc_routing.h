// What becomes of a gRPC call: the gateway answers it, or an application's ingress does.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "gateway/dispatcher.h"
#include "gateway/grpc_wire.h"
#include "gateway/head.h"

namespace muster::gateway {

struct GrpcAnswer {
  GrpcStatus status;
  std::string frame;  // May be empty.
};

[[nodiscard]] bool IsBuiltInMethod(std::string_view method);

// `method` is "/package.Service/Method", and `app` is what the metadata names. Call it once for a
// call, since it takes a turn of the split.
[[nodiscard]] std::variant<GrpcAnswer, Destination> RouteCall(std::string_view method,
                                                              std::string_view app,
                                                              const Head& request,
                                                              Dispatcher& dispatcher,
                                                              bool draining);

}  // namespace muster::gateway
