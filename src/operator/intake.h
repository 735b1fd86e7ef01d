// Identifies the code of submitted applications, and keeps what has to be kept of it.
// Blocks, and throws Error if the state folder cannot be written.
#pragma once

#include <stop_token>
#include <string>

#include "operator/code_store.h"
#include "service/changes.h"
#include "spec/service.h"

namespace muster::service {

// What code runs in and with, unless it brings its own.
struct Surroundings {
  fs::path app_dir;
  std::string python;
};

// The current folder, and MUSTER_PYTHON or else python3.
Surroundings OwnSurroundings();

struct ConfigRequest {
  spec::ServeConfig config;
  fs::path folder;  // What a relative working_dir is relative to. Empty is the operator's.
  bool restart = false;
  bool partial = false;  // Other applications, and the settings beside them, stay as they are.
  // Ray's route instead accepts such a config, and lets the application fail.
  bool refuse_missing_modules = false;
  std::string digest;  // Of the file, if `muster deploy` sent one.
};

ConfigChange TakeIn(const ConfigRequest& request, const Surroundings& surroundings,
                    const CodeStore& code_store, const std::stop_token& stop);

// What serve.run sends.
struct PickleRequest {
  spec::AppConfig config;
  std::string pickle;
  Surroundings surroundings;
};

Intake TakeIn(const PickleRequest& request, const CodeStore& code_store);

}  // namespace muster::service
