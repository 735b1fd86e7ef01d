// What may come next on a command line. Does no I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"

namespace muster::cli {

struct Expected {
  std::vector<std::string> words;      // Commands or options.
  std::optional<Value> value;          // Or else a value of this kind.
  std::optional<std::string> address;  // If the line has an --address.
};

// `words` follow the program's name, and the last is the one being typed, which may be empty.
Expected WhatComesNext(const Command& root, const std::vector<std::string>& words);

}  // namespace muster::cli
