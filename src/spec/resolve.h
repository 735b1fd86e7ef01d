// Settles an application's options: the file wins over the code, and the code over the defaults.
#pragma once

#include <string_view>

#include "spec/parse.h"

namespace muster::spec {

// Whether Resolve needs a description. Applications made of a command do not.
bool NeedsImport(const Code& code);

// `description` is what importing the code printed (see docs/protocols.md), or empty.
Checked<Release> Resolve(const Submission& submission, std::string_view description);

}  // namespace muster::spec
