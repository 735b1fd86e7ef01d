// A command and its options, as plain data. Parsing, help and shell completion all read this.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/exit_code.h"

namespace muster::cli {

class Client;

// What an option's value is. That decides how it is checked, named in the help and completed.
enum class Value {
  kText,
  kTarget,  // A file or an import path.
  kFile,
  kFolder,
  kExistingFolder,
  kSeconds,
  kPort,
  kCount,
  kApp,
  kDeployment,
  kNode,
  kAnyName,  // Any of those three.
  kShell,
};

struct Option {
  std::string names;  // "-n,--tail". A name without dashes, such as "APP", is a positional.
  // Where the value goes. A bool is a flag, and a vector may be repeated.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
               std::optional<int>*, std::optional<std::int64_t>*, std::optional<double>*>
      into;
  std::string help;  // An option without any is hidden.
  Value value = Value::kText;
  std::string shown_as;  // In the help, in place of the name of `value`.
  bool required = false;
  std::string needs;  // These two name options that were added earlier.
  std::string excludes;

  [[nodiscard]] bool IsPositional() const { return !names.starts_with('-'); }
  [[nodiscard]] bool IsFlag() const { return std::holds_alternative<bool*>(into); }
  [[nodiscard]] bool Repeats() const {
    return std::holds_alternative<std::vector<std::string>*>(into);
  }
};

struct Command {
  std::string name;
  std::string summary;  // A command without one is hidden.
  std::string notes;    // Below the options.
  std::vector<std::string> examples;
  std::vector<Option> options;
  std::list<Command> commands;
  std::function<ExitCode()> action;          // Empty if it only holds other commands.
  std::vector<std::shared_ptr<void>> owned;  // What the options point into.

  Command& AddCommand(std::string word, std::string what_it_does);
  void Add(Option option) { options.push_back(std::move(option)); }

  // A value that lives as long as the command.
  template <typename Arguments>
  Arguments& Own() {
    const auto arguments = std::make_shared<Arguments>();
    owned.push_back(arguments);
    return *arguments;
  }

  // These add an option that many commands have, and return where its value will be.
  const bool& AddJsonFlag(std::string help = "Print JSON");
  const std::string& AddAddress();  // Empty if neither it nor MUSTER_ADDRESS is given.

  // Set the action, which prints its results and throws Error if it fails. The second adds
  // --address.
  void Does(std::function<void()> work);
  void CallsMuster(std::function<void(const Client&)> work);
};

}  // namespace muster::cli
