// One cluster's runners, none of which ever fails. Every process takes equally long to start, and
// far longer than to stop or to take in settings.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "plan/agenda.h"
#include "protocol/engine.h"

namespace muster::plan {

class ModelRunners {
 public:
  struct Handlers {
    std::function<void(protocol::RunnerReported)> on_report;
    // What importing that application finds.
    std::function<std::string(const std::string& app)> describe;
  };

  ModelRunners(Agenda& agenda, Handlers handlers)
      : agenda_(agenda), handlers_(std::move(handlers)) {}

  // Both report at once.
  void AddIdle(Epoch epoch, int member);
  void AddReady(Epoch epoch, int member, protocol::Settings settings);

  void Send(Epoch epoch, int member, const protocol::Orders& orders);
  void Remove(Epoch epoch);

 private:
  using Id = std::pair<Epoch, int>;

  struct Runner {
    protocol::Phase phase = protocol::Phase::kIdle;
    protocol::Settings settings;  // The latest that it was given.
    bool configuring = false;
    std::string description;
  };

  void Enter(Id id, protocol::Phase phase, Duration delay);
  void Report(Id id, const Runner& runner) const;

  Agenda& agenda_;
  Handlers handlers_;
  std::map<Id, Runner> runners_;
};

}  // namespace muster::plan
