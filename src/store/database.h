// A durable SQLite file of one of Muster's formats, shared by processes.
//
// Everything throws Error, naming the file and the cause.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "store/sqlite_store.h"

struct sqlite3;
struct sqlite3_stmt;

namespace muster::store {

struct Format {
  const char* noun = "";  // What errors call the file: "state file".
  std::int32_t application_id = 0;
  int version = 0;
  const char* schema = "";
};

// Valid only during the callback that is given it.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] std::int64_t Integer(int column) const;
  [[nodiscard]] std::string_view Text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

class Database {
 public:
  using Arguments = std::initializer_list<std::variant<std::int64_t, std::string_view>>;

  // A new file appears whole or not at all. One that is damaged, of another format or of a newer
  // version is refused and left as it is.
  Database(std::filesystem::path path, const Format& format, IfMissing if_missing);

  // Runs `body` as the only writer, and returns once its writes would survive a power loss. If it
  // throws, nothing is written. Fails if the file was deleted or replaced since it was opened.
  void Write(const std::function<void()>& body);

  // Runs `body` on one snapshot of the file.
  void Read(const std::function<void()>& body);

  void Execute(std::string_view sql, Arguments arguments = {});
  void Query(std::string_view sql, Arguments arguments, const std::function<void(Row)>& on_row);

  // The first column of the only row, if there is a row.
  std::optional<std::int64_t> QueryInteger(std::string_view sql, Arguments arguments = {});

  // For damage that only the caller can see.
  [[noreturn]] void ThrowDamaged(std::string_view detail);

  // "the state file /srv/state.db".
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  using FileId = std::pair<dev_t, ino_t>;
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  static std::optional<FileId> Identify(const std::filesystem::path& path);

  void CheckContent();
  void CheckHeader();
  void CheckStillInPlace();
  void CheckpointOnClose(bool enabled);
  void Transact(std::string_view begin, const std::function<void()>& body);
  sqlite3_stmt* Prepared(std::string_view sql);
  [[noreturn]] void ThrowFailure(int code);

  std::filesystem::path path_;
  Format format_;
  std::string name_;
  std::optional<FileId> file_id_;
  std::optional<FileId> wal_id_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement, std::less<>> statements_;
};

}  // namespace muster::store
