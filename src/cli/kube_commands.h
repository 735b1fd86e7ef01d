// `muster kube`. They print YAML, and throw Error if they fail.
#pragma once

#include <string>

#include "manager/convert.h"
#include "manager/install.h"

namespace muster::cli {

void PrintInstallation(const manager::Installation& installation);

// A `path` of "-" is standard input.
void PrintConverted(const std::string& path, const manager::ConvertOptions& options);

}  // namespace muster::cli
