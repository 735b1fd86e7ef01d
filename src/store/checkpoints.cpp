#include "store/checkpoints.h"

#include <sqlite3.h>

#include <memory>

namespace muster::store {
namespace {

constexpr int kLongLogPages = 256;

// A second connection keeps writers out, since the modes of checkpoint that do so also wait for
// readers. The commit stands whatever fails here, and the next one tries again.
int CheckpointIfDue(void* /*unused*/, sqlite3* connection, const char* schema, int pages) {
  if (pages < kLongLogPages) return SQLITE_OK;
  sqlite3* guard = nullptr;
  const int opened = sqlite3_open_v2(sqlite3_db_filename(connection, schema), &guard,
                                     SQLITE_OPEN_READWRITE, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> closer(guard, sqlite3_close);
  if (opened != SQLITE_OK) return SQLITE_OK;
  sqlite3_db_config(guard, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  if (sqlite3_exec(guard, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) == SQLITE_OK) {
    sqlite3_wal_checkpoint_v2(connection, schema, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
  }
  return SQLITE_OK;
}

}  // namespace

void CheckpointAfterCommits(sqlite3* connection) {
  sqlite3_wal_hook(connection, CheckpointIfDue, nullptr);
}

}  // namespace muster::store
