#include "engine/outbox.h"

#include <utility>

namespace muster::engine {

Outbox::Outbox(net::Loop& loop, EngineHandlers handlers)
    : handlers_(std::make_shared<EngineHandlers>(std::move(handlers))), timer_(loop) {}

void Outbox::Post(protocol::EngineEvent event) {
  if (broken_) return;
  events_.push_back(std::move(event));
  if (!timer_.pending()) timer_.After(Duration::zero(), [this] { Deliver(); });
}

void Outbox::Break(std::string reason) {
  if (std::exchange(broken_, true)) return;
  events_.clear();
  timer_.After(Duration::zero(),
               [handlers = handlers_, reason = std::move(reason)] { handlers->on_broken(reason); });
}

void Outbox::Deliver() {
  const auto handlers = handlers_;
  const auto destroyed = [&] { return handlers.use_count() == 1; };
  while (!destroyed() && !events_.empty()) {
    protocol::EngineEvent event = std::move(events_.front());
    events_.pop_front();
    handlers->on_event(std::move(event));
  }
}

}  // namespace muster::engine
