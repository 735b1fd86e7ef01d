// What the rest of Muster needs to know of a `runtime_env` and of `ray_alias`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spec/model.h"

namespace muster::spec {

// The longest that installing its packages may take: zero if it has none.
Duration TimeForSetup(const PythonSetup& setup);

// Whether a `working_dir` or one of the `py_modules` is to be unpacked.
bool IsArchive(const std::string& location);

// The `py_modules` of the application, and then those that its file gives to deployments.
// A submission's Code has the digests of these, in this order.
std::vector<std::string> ModulesOf(const AppConfig& app);

// Replaces the `working_dir` and each of the `py_modules` in what `muster config` prints.
void RespellSources(AppConfig& app, const std::function<std::string(const std::string&)>& respell);

// As if the application had `ray_alias: true`.
void AliasRay(AppConfig& app);

}  // namespace muster::spec
