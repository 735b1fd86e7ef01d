// What a waiting reservation is told would help it. A rollout stops replicas on that word.
#pragma once

#include <string>
#include <string_view>

#include "engine/kubernetes/state.h"

namespace muster::engine::pods {

// Tells the core why the reservation waits, if that is news.
void Tell(Turn& turn, Reservation& reservation, protocol::Relief relief, std::string reason,
          std::string cure = "");

// For one that lacks room. `shortage` is in the words of the scheduler, or of a quota.
protocol::Relief ReliefWhenShort(Turn& turn, Reservation& reservation, std::string_view shortage);

}  // namespace muster::engine::pods
