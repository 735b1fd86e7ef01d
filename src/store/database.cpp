#include "store/database.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <system_error>

#include <fmt/core.h>

#include "base/overloaded.h"
#include "store/checkpoints.h"
#include "store/database_file.h"

namespace muster::store {
namespace {

constexpr int kBusyTimeoutMs = 10'000;

int Bind(sqlite3_stmt* statement, int index, const Database::Arguments::value_type& argument) {
  return std::visit(
      Overloaded{[&](std::int64_t number) { return sqlite3_bind_int64(statement, index, number); },
                 [&](std::string_view text) {
                   // A null pointer would bind NULL.
                   return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(),
                                              text.size(), SQLITE_STATIC, SQLITE_UTF8);
                 }},
      argument);
}

// Bound text is only borrowed, and a reset alone would keep pointing at it.
int MakeReusable(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  return sqlite3_clear_bindings(statement);
}

}  // namespace

std::int64_t Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::Text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::filesystem::path path, const Format& format, IfMissing if_missing)
    : path_(std::move(path)),
      format_(format),
      name_(fmt::format("the {} {}", format.noun, path_.string())),
      connection_(nullptr, sqlite3_close) {
  if (if_missing == IfMissing::kCreate) CreateUnlessPresent(path_, format_);
  file_id_ = Identify(path_);
  if (!file_id_ && errno == ENOENT) throw Error(name_ + " is missing");
  if (!file_id_) ThrowErrno("cannot open " + name_);
  path_ = std::filesystem::canonical(path_);  // SQLite keeps the WAL beside a link's target.

  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path_.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  connection_.reset(connection);
  if (code != SQLITE_OK) ThrowFailure(code);
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);

  CheckpointOnClose(false);
  CheckHeader();
  CheckContent();
  CheckpointOnClose(true);

  Execute("PRAGMA journal_mode = WAL");
  Execute("PRAGMA synchronous = FULL");
  Execute("PRAGMA journal_size_limit = 2097152");
  CheckpointAfterCommits(connection);
  wal_id_ = Identify(WalOf(path_));
}

void Database::Write(const std::function<void()>& body) {
  CheckStillInPlace();
  Transact("BEGIN IMMEDIATE", body);
  CheckStillInPlace();
}

void Database::Read(const std::function<void()>& body) { Transact("BEGIN", body); }

void Database::Execute(std::string_view sql, Arguments arguments) {
  Query(sql, arguments, [](Row) {});
}

void Database::Query(std::string_view sql, Arguments arguments,
                     const std::function<void(Row)>& on_row) {
  const Statement running(Prepared(sql), MakeReusable);
  int index = 0;
  for (const auto& argument : arguments) {
    if (const int code = Bind(running.get(), ++index, argument); code != SQLITE_OK) {
      ThrowFailure(code);
    }
  }
  for (int code = sqlite3_step(running.get()); code != SQLITE_DONE;
       code = sqlite3_step(running.get())) {
    if (code != SQLITE_ROW) ThrowFailure(code);
    on_row(Row(running.get()));
  }
}

std::optional<std::int64_t> Database::QueryInteger(std::string_view sql, Arguments arguments) {
  std::optional<std::int64_t> value;
  Query(sql, arguments, [&](Row row) { value = row.Integer(0); });
  return value;
}

void Database::ThrowDamaged(std::string_view detail) {
  CheckpointOnClose(false);
  throw Error(fmt::format(
      "{} is damaged ({}); it was left as it is: restore it, or use another state folder", name_,
      detail));
}

std::optional<Database::FileId> Database::Identify(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

void Database::CheckHeader() {
  const auto application_id = ApplicationIdOnDisk(connection_.get());
  if (!application_id) ThrowDamaged("it is not a database");
  if (*application_id != format_.application_id) {
    throw Error(fmt::format("{} is not a {} of Muster's", path_.string(), format_.noun));
  }
}

void Database::CheckContent() {
  const auto version = QueryInteger("PRAGMA user_version").value_or(0);
  if (version > format_.version) {
    throw Error(fmt::format("{} is from a newer Muster: its format is {} and this one reads {}",
                            name_, version, format_.version));
  }
  if (version != format_.version) ThrowDamaged("it has no format version");

  std::string verdict;
  Query("PRAGMA integrity_check(1)", {}, [&](Row row) { verdict = row.Text(0); });
  // A line that names the database may come before the fault.
  if (verdict != "ok") ThrowDamaged(verdict.substr(verdict.rfind('\n') + 1));
}

// SQLite would go on writing to files that nobody can open again.
void Database::CheckStillInPlace() {
  if (Identify(path_) != file_id_ || Identify(WalOf(path_)) != wal_id_) {
    throw Error(name_ + " was deleted or replaced while in use");
  }
  CheckHeader();
}

void Database::CheckpointOnClose(bool enabled) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1, nullptr);
}

void Database::Transact(std::string_view begin, const std::function<void()>& body) {
  Execute(begin);
  try {
    body();
    Execute("COMMIT");
  } catch (...) {
    // Fails only if SQLite has rolled back already.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

sqlite3_stmt* Database::Prepared(std::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) {
    return found->second.get();
  }
  sqlite3_stmt* statement = nullptr;
  const int code = sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                                      &statement, nullptr);
  if (code != SQLITE_OK) ThrowFailure(code);
  statements_.emplace(sql, Statement(statement, sqlite3_finalize));
  return statement;
}

void Database::ThrowFailure(int code) {
  std::string cause = sqlite3_errmsg(connection_.get());
  // Our SQL is fixed, so a plain error means that the schema is not what the version promises.
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) ThrowDamaged(cause);
  if (code == SQLITE_BUSY) cause = "another process keeps it locked";
  if (const int error = sqlite3_system_errno(connection_.get());
      error != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
    cause += ": " + std::generic_category().message(error);
  }
  throw Error(fmt::format("cannot use {}: {}", name_, cause));
}

}  // namespace muster::store
