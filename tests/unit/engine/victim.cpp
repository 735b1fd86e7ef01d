// engine_victim STATE_DIR TERM COUNT: makes that many reservations, and runs until it is killed.
#include <string>

#include "engine/local/local_engine.h"

int main(int /*count*/, char** arguments) {
  const muster::Term term = std::stoll(arguments[2]);
  const muster::Epoch count = std::stoll(arguments[3]);
  muster::net::Loop loop;
  const auto engine = muster::engine::OpenLocalEngine(
      loop, muster::protocol::Layout(arguments[1]), "one", term,
      {.on_event = [](const auto&) {}, .on_broken = [&](const auto&) { loop.Stop(); }});
  engine->Recover();
  for (muster::Epoch i = 0; i < count; ++i) engine->Reserve({term * count + i, {{}}, "g"});
  loop.Run();
}
