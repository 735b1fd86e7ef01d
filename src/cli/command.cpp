#include "cli/command.h"

#include <utility>

#include "cli/client.h"

namespace muster::cli {

Command& Command::AddCommand(std::string word, std::string what_it_does) {
  commands.push_back({.name = std::move(word), .summary = std::move(what_it_does)});
  return commands.back();
}

const bool& Command::AddJsonFlag(std::string help) {
  auto& json = Own<bool>();
  Add({"--json", &json, std::move(help)});
  return json;
}

const std::string& Command::AddAddress() {
  auto& address = Own<std::string>();
  address = AddressFromEnvironment();
  Add({"-a,--address", &address, "The control API [MUSTER_ADDRESS, or 127.0.0.1:8265]",
       Value::kText, "URL"});
  return address;
}

void Command::Does(std::function<void()> work) {
  action = [work = std::move(work)] {
    work();
    return ExitCode::kSuccess;
  };
}

void Command::CallsMuster(std::function<void(const Client&)> work) {
  Does([&address = AddAddress(), work = std::move(work)] { work(Client(address)); });
}

}  // namespace muster::cli
