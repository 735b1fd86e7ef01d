// What reading Python code tells of its use of Ray. None of the code is run.
#pragma once

#include <string>
#include <vector>

#include "base/fields.h"

namespace muster::cli {

// A folder on the search path, and what the user knows it as.
struct CodePlace {
  std::string folder;
  std::string label;
};
MUSTER_FIELDS(CodePlace, folder, label)

struct SurveyRequest {
  std::vector<CodePlace> places;
  std::string import_path;  // Where reading starts. With none, every file is read.
  std::string origin;       // Where that path stands.
  bool brings_packages = false;
};
MUSTER_FIELDS(SurveyRequest, places, import_path, origin, brings_packages)

struct CodeFinding {
  std::string place;  // "app.py:12".
  std::string message;
  bool is_fault = true;
};
MUSTER_FIELDS(CodeFinding, place, message, is_fault)

struct CodeSurvey {
  std::vector<CodeFinding> findings;
  std::string ray_import;  // The place of the first `import ray`, or empty.
  int files = 0;
};

// Throws Error if Python cannot be run.
CodeSurvey SurveyCode(const SurveyRequest& request);

}  // namespace muster::cli
