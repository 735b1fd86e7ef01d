// What a `runtime_env` and `ray_alias` change in how a process is started.
#pragma once

#include "protocol/layout.h"
#include "runner/process_tree.h"
#include "spec/model.h"

namespace muster::runner {

// `program` is the Python host or the command of `launch`. With packages, it becomes the installer
// (python/muster/_environment), which reports on descriptor 3 and then turns into that program.
void SetUpPython(const spec::Launch& launch, const protocol::Layout& layout, Program& program);

}  // namespace muster::runner
