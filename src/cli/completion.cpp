#include "cli/completion.h"

#include <algorithm>
#include <span>
#include <sstream>

namespace muster::cli {
namespace {

std::vector<std::string> NamesOf(const Option& option) {
  std::vector<std::string> names;
  std::istringstream list(option.names);
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

const Option* FindOption(const Command& command, const std::string& name) {
  const auto found = std::ranges::find_if(command.options, [&](const Option& option) {
    return std::ranges::count(NamesOf(option), name) > 0;
  });
  return found == command.options.end() ? nullptr : &*found;
}

const Option* FindPositional(const Command& command, int index) {
  for (const Option& option : command.options) {
    if (option.IsPositional() && (index-- == 0 || option.Repeats())) return &option;
  }
  return nullptr;
}

// How far the finished words of a line have led.
struct LinePosition {
  const Command* command = nullptr;
  int positionals = 0;
  const Option* awaited = nullptr;  // The next word is its value.
  std::optional<std::string> address;

  void Take(const std::string& word) {
    if (awaited != nullptr) {
      if (awaited->names.ends_with("--address")) address = word;
      awaited = nullptr;
    } else if (word.starts_with('-')) {
      const std::size_t equals = word.find('=');
      const Option* option = FindOption(*command, word.substr(0, equals));
      if (option != nullptr && !option->IsFlag()) awaited = option;
      if (awaited != nullptr && equals != std::string::npos) Take(word.substr(equals + 1));
    } else if (const auto inner = std::ranges::find(command->commands, word, &Command::name);
               inner != command->commands.end()) {
      command = &*inner;
    } else {
      ++positionals;
    }
  }
};

std::vector<std::string> LongOptionsOf(const Command& command) {
  std::vector<std::string> names{"--help"};
  for (const Option& option : command.options) {
    if (!option.IsPositional() && !option.help.empty()) names.push_back(NamesOf(option).back());
  }
  return names;
}

}  // namespace

Expected WhatComesNext(const Command& root, const std::vector<std::string>& words) {
  if (words.empty()) return {};
  LinePosition position{.command = &root};
  for (const std::string& word : std::span(words).first(words.size() - 1)) position.Take(word);
  const Command& command = *position.command;

  Expected expected{.address = position.address};
  const Option* positional = FindPositional(command, position.positionals);
  if (position.awaited != nullptr) {
    expected.value = position.awaited->value;
  } else if (words.back().starts_with('-') || (positional == nullptr && command.commands.empty())) {
    expected.words = LongOptionsOf(command);
  } else if (positional != nullptr) {
    expected.value = positional->value;
  } else {
    for (const Command& inner : command.commands) {
      if (!inner.summary.empty()) expected.words.push_back(inner.name);
    }
  }
  return expected;
}

}  // namespace muster::cli
