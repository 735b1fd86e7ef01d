// The JSON that the gateway writes for itself and for its clients.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/gateway.h"

namespace muster::gateway {

[[nodiscard]] std::string EncodeRouteList(const std::map<std::string, std::string>& app_by_prefix);

// `tables` has one complete update for each cluster.
[[nodiscard]] std::string EncodeSavedRoutes(std::vector<protocol::RouteUpdate> tables,
                                            const std::string& boot);

// Empty if they were saved in another boot, since their addresses then name nothing of ours.
// Throws Error if the text is damaged or of a newer format.
[[nodiscard]] std::vector<protocol::RouteUpdate> DecodeSavedRoutes(std::string_view text,
                                                                   const std::string& boot);

}  // namespace muster::gateway
