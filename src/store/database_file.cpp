#include "store/database_file.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>

#include <array>

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>

#include "base/fd.h"
#include "base/files.h"

namespace muster::store {
namespace {

// Offsets in the header of SQLite's file format.
constexpr std::size_t kWriteVersionAt = 18;
constexpr std::size_t kReadVersionAt = 19;
constexpr std::size_t kApplicationIdAt = 68;
constexpr char kWalVersion = 2;
constexpr std::string_view kMagic = "SQLite format 3";

std::string EmptyImage(const Format& format) {
  sqlite3* memory = nullptr;
  sqlite3_open(":memory:", &memory);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> closer(memory, sqlite3_close);
  const auto script = fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                  format.application_id, format.version, format.schema);
  Require(sqlite3_exec(memory, script.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK,
          "a schema is valid SQL");

  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(
      sqlite3_serialize(memory, "main", &size, 0), sqlite3_free);
  Require(bytes != nullptr, "an empty database fits in memory");
  std::string image(bytes.get(), bytes.get() + size);
  image[kWriteVersionAt] = image[kReadVersionAt] = kWalVersion;
  return image;
}

}  // namespace

fs::path WalOf(const fs::path& path) { return path.string() + "-wal"; }

void CreateUnlessPresent(const fs::path& path, const Format& format) {
  const Fd folder(::open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (!folder || ::flock(folder.get(), LOCK_EX) != 0) {
    ThrowErrno(fmt::format("cannot create the {} {}", format.noun, path.string()));
  }
  if (::access(path.c_str(), F_OK) == 0 || errno != ENOENT) return;

  // SQLite would replay the log of a deleted file into the new one.
  ::unlink(WalOf(path).c_str());
  ::unlink((path.string() + "-shm").c_str());
  ReplaceFile(path, EmptyImage(format), Survives::kPowerLoss);
}

std::optional<std::int32_t> ApplicationIdOnDisk(sqlite3* connection) {
  // Closing a descriptor of our own would drop every lock that this process has on the file.
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  std::array<unsigned char, kApplicationIdAt + 4> header{};
  if (file->pMethods->xRead(file, header.data(), header.size(), 0) != SQLITE_OK ||
      !std::equal(kMagic.begin(), kMagic.end(), header.begin())) {
    return std::nullopt;
  }
  return boost::endian::load_big_s32(&header[kApplicationIdAt]);
}

}  // namespace muster::store
