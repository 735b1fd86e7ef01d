#include "tasks/turn.h"

#include <fmt/format.h>

namespace muster::tasks {

void Turn::Store(Record record) {
  std::string key = KeyOf(record);
  step.writes.push_back({std::move(key), std::move(record)});
}

void Turn::Erase(const Record& record) { step.writes.push_back({.key = KeyOf(record)}); }

void Turn::Tell(const DriverId& driver, protocol::ToDriver message) {
  Run(tasks::Tell{driver, std::move(message)});
}

void Turn::Refuse(const DriverId& driver, protocol::QuestionId id, std::string error) {
  Tell(driver, protocol::Answer{.id = id, .error = std::move(error)});
}

std::string Join(const std::vector<std::string>& errors) {
  return fmt::to_string(fmt::join(errors, "\n"));
}

}  // namespace muster::tasks
