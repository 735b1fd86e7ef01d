// The bytes of a SQLite file, where SQLite's own calls do not reach.
#pragma once

#include <filesystem>

#include "store/database.h"

namespace muster::store {

std::filesystem::path WalOf(const std::filesystem::path& path);

// Makes an empty database in WAL mode, in one step. Safe against a crash and against other makers.
void CreateUnlessPresent(const std::filesystem::path& path, const Format& format);

// From the main file as it is on disk now, which a cache or the WAL would hide. Empty if that is
// not a SQLite file.
std::optional<std::int32_t> ApplicationIdOnDisk(sqlite3* connection);

}  // namespace muster::store
