#include "kube/event.h"

#include <cstddef>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/digest.h"

namespace muster::kube {

Request CreateEvent(const Happening& happening) {
  constexpr std::size_t kMaxMessageBytes = 1000;
  const Owner& subject = happening.subject;
  const std::string name = fmt::format("{}.{:x}{}", subject.name,
                                       happening.time.time_since_epoch().count(), RandomHex(3));
  return Collection{kEvent, happening.space}.Create(
      {{"metadata", {{"name", name}}},
       {"involvedObject",
        {{"apiVersion", subject.kind.api_version},
         {"kind", subject.kind.name},
         {"namespace", happening.space},
         {"name", subject.name},
         {"uid", subject.uid}}},
       {"type", happening.is_warning ? "Warning" : "Normal"},
       {"reason", happening.reason},
       {"message", happening.message.substr(0, kMaxMessageBytes)},
       {"source", {{"component", happening.component}}},
       {"firstTimestamp", Timestamp(happening.time)},
       {"lastTimestamp", Timestamp(happening.time)},
       {"count", 1}});
}

}  // namespace muster::kube
