// One step in the making.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "tasks/state.h"
#include "tasks/step.h"

namespace muster::tasks {

struct Turn {
  void Store(Record record);
  void Erase(const Record& record);
  void Run(Command command) { step.commands.push_back(std::move(command)); }

  void Tell(const DriverId& driver, protocol::ToDriver message);
  void Refuse(const DriverId& driver, protocol::QuestionId id, std::string error);

  State& state;
  Time now;
  Step step;

  // To be looked at before the step ends. Putting that off keeps the consequences of a change from
  // pulling anything away under the code that made it.
  std::set<Epoch> claims;
  std::set<Epoch> workers;
  std::set<ActorId> actors;
  std::set<GroupId> groups;
  std::set<DriverId> jobs;
};

// One a line.
std::string Join(const std::vector<std::string>& errors);

}  // namespace muster::tasks
