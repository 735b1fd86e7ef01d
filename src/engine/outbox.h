// Delivers an engine's events in order, and never from inside a call to the engine.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "engine/engine.h"
#include "net/loop.h"

namespace muster::engine {

// May be destroyed by a handler.
class Outbox {
 public:
  Outbox(net::Loop& loop, EngineHandlers handlers);

  void Post(protocol::EngineEvent event);

  // Drops what is undelivered, and all that is posted later.
  void Break(std::string reason);
  [[nodiscard]] bool broken() const { return broken_; }

 private:
  void Deliver();

  std::shared_ptr<const EngineHandlers> handlers_;
  std::deque<protocol::EngineEvent> events_;
  bool broken_ = false;
  net::Timer timer_;
};

}  // namespace muster::engine
