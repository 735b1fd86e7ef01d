// The store of a local service: one SQLite file, shared by its processes.
#pragma once

#include <filesystem>
#include <memory>

#include "store/store.h"

namespace muster::store {

enum class IfMissing { kCreate, kFail };

// Throws Error, and leaves the file as it is, if it is damaged, is not Muster's or has a newer
// format. An existing file of no bytes is damaged, not new.
std::unique_ptr<Store> OpenSqliteStore(const std::filesystem::path& path, IfMissing if_missing);

}  // namespace muster::store
