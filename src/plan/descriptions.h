// What importing an application would find: what an import has found, or else the best guess.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/planner.h"

namespace muster::plan {

class Descriptions {
 public:
  explicit Descriptions(const Question& question);

  std::string Of(const spec::Submission& submission);

  // Says what was guessed.
  void Confess(Plan& plan) const;

 private:
  struct Guess {
    spec::Submission submission;
    std::string assumption;
  };

  const std::map<std::string, std::string>& given_;
  std::map<std::string, core::Imported> kept_;  // By application, as is the next.
  std::map<std::string, Guess> guesses_;
};

}  // namespace muster::plan
