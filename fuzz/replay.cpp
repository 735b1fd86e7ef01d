// muster-fuzz-replay FOLDER: runs the target of that name on each file in it, without libFuzzer.

#include <iostream>

#include "base/files.h"
#include "targets.h"

int main(int argc, char** argv) {
  muster::Require(argc == 2, "the one argument is a folder under fuzz/inputs");
  const muster::fs::path folder = argv[1];
  const muster::fuzz::Target target = muster::fuzz::TargetNamed(folder.filename().native());
  for (const auto& input : muster::fs::directory_iterator(folder)) {
    std::cerr << input.path().native() << '\n';
    target(muster::ReadFile(input.path()));
  }
}
