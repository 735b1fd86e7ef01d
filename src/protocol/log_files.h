// The files of Layout::ReplicaLogs, for the runner, the engine and the operator alike.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "protocol/runner.h"

namespace muster::protocol {

// What the names of its files start with.
std::string LogNameOf(const Identity& identity);

// `stem` is a log's path without the extension. The first exit stays, and a log that was never
// begun gets none. Never throws: a full disk loses the reason.
void WriteLogExit(const std::filesystem::path& stem, const LogExit& exit);

// None while it runs. One that ended without a word gets a stand-in, once the engine has marked
// its label read-only.
std::optional<LogExit> ReadLogExit(const std::filesystem::path& stem);

}  // namespace muster::protocol
