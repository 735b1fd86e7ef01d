#include "store/sqlite_store.h"

#include <boost/crc.hpp>
#include <fmt/core.h>

#include "store/database.h"

namespace muster::store {
namespace {

constexpr Format kFormat{
    .noun = "state file",
    .application_id = 0x4D755374,  // "MuSt"
    .version = 1,
    .schema = R"(
      CREATE TABLE scopes (scope TEXT PRIMARY KEY, term INTEGER NOT NULL);
      CREATE TABLE records (scope TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
                            checksum INTEGER NOT NULL, PRIMARY KEY (scope, key));)",
};

// SQLite checks the structure of its pages, but not the values in them.
std::int64_t Checksum(std::string_view value) {
  boost::crc_32_type crc;
  crc.process_bytes(value.data(), value.size());
  return crc.checksum();
}

class SqliteStore final : public Store {
 public:
  SqliteStore(const std::filesystem::path& path, IfMissing if_missing)
      : database_(path, kFormat, if_missing) {}

  void CreateScope(const std::string& scope) override {
    database_.Write(
        [&] { database_.Execute("INSERT OR IGNORE INTO scopes VALUES (?, 0)", {scope}); });
  }

  void DeleteScope(const std::string& scope) override {
    database_.Write([&] {
      database_.Execute("DELETE FROM records WHERE scope = ?", {scope});
      database_.Execute("DELETE FROM scopes WHERE scope = ?", {scope});
    });
  }

  Claimed Claim(const std::string& scope) override {
    Claimed claimed;
    database_.Write([&] {
      const auto latest = LatestTerm(scope);
      if (!latest) throw Error(fmt::format("{} has no record of '{}'", database_.name(), scope));
      claimed = {.term = *latest + 1, .records = Load(scope)};
      database_.Execute("UPDATE scopes SET term = ? WHERE scope = ?", {claimed.term, scope});
    });
    return claimed;
  }

  void Commit(const std::string& scope, Term term, std::span<const Write> writes) override {
    database_.Write([&] {
      if (LatestTerm(scope) != term) {
        throw Superseded(fmt::format("term {} of '{}' is over", term, scope));
      }
      for (const Write& write : writes) Apply(scope, write);
    });
  }

 private:
  std::optional<Term> LatestTerm(const std::string& scope) {
    return database_.QueryInteger("SELECT term FROM scopes WHERE scope = ?", {scope});
  }

  std::map<std::string, std::string> Load(const std::string& scope) {
    std::map<std::string, std::string> records;
    database_.Query("SELECT key, value, checksum FROM records WHERE scope = ?", {scope},
                    [&](Row row) {
                      if (Checksum(row.Text(1)) != row.Integer(2)) {
                        database_.ThrowDamaged(fmt::format("record '{}' has changed", row.Text(0)));
                      }
                      records.emplace(row.Text(0), row.Text(1));
                    });
    return records;
  }

  void Apply(const std::string& scope, const Write& write) {
    if (write.value) {
      database_.Execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)",
                        {scope, write.key, *write.value, Checksum(*write.value)});
    } else {
      database_.Execute("DELETE FROM records WHERE scope = ? AND key = ?", {scope, write.key});
    }
  }

  Database database_;
};

}  // namespace

std::unique_ptr<Store> OpenSqliteStore(const std::filesystem::path& path, IfMissing if_missing) {
  return std::make_unique<SqliteStore>(path, if_missing);
}

}  // namespace muster::store
