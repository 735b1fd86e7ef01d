#include "store/sqlite_store.h"

#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>
#include <vector>

#include <gmock/gmock.h>

#include "../temp_folder.h"
#include "base/fd.h"
#include "base/files.h"
#include "store_contract.h"

namespace muster::store {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Writes = std::vector<Write>;

class SqliteBackend : public Backend {
 public:
  std::unique_ptr<Store> Open() override { return OpenSqliteStore(path, IfMissing::kCreate); }

 protected:
  TempFolder folder;
  fs::path path = folder.path() / "state.db";
};

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values(+[]() -> std::unique_ptr<Backend> {
                           return std::make_unique<SqliteBackend>();
                         }),
                         [](const auto&) { return "File"; });

class SqliteStoreTest : public testing::Test, protected SqliteBackend {
 protected:
  void Fill() {
    const auto store = Open();
    store->CreateScope("a");
    Writes writes{{"rank", "the rank is 3"}};
    for (int i = 0; i < 100; ++i) writes.push_back({std::to_string(i), std::string(300, 'v')});
    store->Commit("a", store->Claim("a").term, writes);
  }

  void RunSql(const char* sql) {
    sqlite3* connection = nullptr;
    sqlite3_open(path.c_str(), &connection);
    EXPECT_EQ(sqlite3_exec(connection, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(connection);
  }

  void Overwrite(const std::string& content) { std::ofstream(path) << content; }

  void ExpectRefusedUntouched(const std::string& cause) {
    const std::string before = ReadFile(path);
    EXPECT_THAT([&] { Open()->Claim("a"); },
                ThrowsMessage<Error>(AllOf(HasSubstr(path.string()), HasSubstr(cause))));
    EXPECT_TRUE(ReadFile(path) == before);
  }

  // Runs `body` in a child, which exits with 0 unless `body` throws.
  static int Fork(const std::function<void()>& body) {
    const int pid = ::fork();
    if (pid != 0) return pid;
    try {
      body();
    } catch (const Error&) {
      ::_exit(1);
    }
    ::_exit(0);
  }

  static int Wait(int pid) {
    int status = -1;
    ::waitpid(pid, &status, 0);
    return status;
  }
};

TEST_F(SqliteStoreTest, AMissingFileIsNotMadeUnlessAsked) {
  EXPECT_THAT([&] { OpenSqliteStore(path, IfMissing::kFail); },
              ThrowsMessage<Error>(HasSubstr("is missing")));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(SqliteStoreTest, RefusesEmptyGarbledAndTruncatedFiles) {
  Fill();
  const std::string whole = ReadFile(path);
  for (const std::string& content :
       {std::string(), std::string(9000, 'x'), whole.substr(0, 80), whole.substr(0, 3 * 4096UL),
        std::string(whole).replace(3 * 4096UL, 4096, 4096, '\xff')}) {
    Overwrite(content);
    ExpectRefusedUntouched("is damaged");
  }
}

TEST_F(SqliteStoreTest, RefusesARecordWhoseBytesChanged) {
  Fill();
  std::string content = ReadFile(path);
  for (std::size_t at = 0; (at = content.find("rank is 3")) != content.npos;) content[at + 8] = '2';
  Overwrite(content);
  ExpectRefusedUntouched("record 'rank' has changed");
}

TEST_F(SqliteStoreTest, RefusesAnotherProgramsDatabase) {
  RunSql("CREATE TABLE photos (name)");
  ExpectRefusedUntouched("is not a state file of Muster's");
}

TEST_F(SqliteStoreTest, RefusesANewerFormat) {
  Fill();
  RunSql("PRAGMA user_version = 2");
  ExpectRefusedUntouched("from a newer Muster");
}

TEST_F(SqliteStoreTest, CommitsFailOnceTheFileIsNoLongerInPlace) {
  const std::vector<std::function<void()>> mishaps{
      [&] { fs::remove(path); },
      [&] { fs::remove(path.string() + "-wal"); },
      [&] { ReplaceFile(path, ReadFile(path), Survives::kProcessCrash); },
      [&] { Overwrite("garbage"); },
  };
  for (const auto& mishap : mishaps) {
    fs::remove(path);
    const auto store = Open();
    store->CreateScope("a");
    const Term term = store->Claim("a").term;
    mishap();
    EXPECT_THAT([&] { store->Commit("a", term, Writes{{"x", "1"}}); },
                ThrowsMessage<Error>(HasSubstr(path.string())));
  }
}

TEST_F(SqliteStoreTest, ANewFileInheritsNothingFromADeletedOne) {
  auto old = Open();
  old->CreateScope("old");
  fs::remove(path);
  const auto fresh = Open();
  fresh->CreateScope("new");
  old.reset();
  EXPECT_THROW(fresh->Claim("old"), Error);
  EXPECT_EQ(fresh->Claim("new").term, 1);
}

TEST_F(SqliteStoreTest, ACrashWhileCreatingLeavesNothingThatLooksDamaged) {
  const int status = Wait(Fork([&] {
    const rlimit none{}, one_page{4096, 4096};
    ::setrlimit(RLIMIT_CORE, &none);
    ::setrlimit(RLIMIT_FSIZE, &one_page);
    std::ignore = std::signal(SIGXFSZ, SIG_DFL);
    Open();
  }));
  ASSERT_TRUE(WIFSIGNALED(status));
  EXPECT_NO_THROW(Open()->CreateScope("a"));
}

TEST_F(SqliteStoreTest, ProcessesThatCreateItTogetherShareOneFile) {
  std::array<int, 4> children{};
  for (int& child : children) {
    child = Fork([&] {
      const auto store = Open();
      store->CreateScope("a");
      store->Claim("a");
    });
  }
  for (const int child : children) EXPECT_EQ(Wait(child), 0);
  EXPECT_EQ(Open()->Claim("a").term, 5);
}

TEST_F(SqliteStoreTest, AKilledWriterLosesNoAcknowledgedCommit) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const Fd acknowledgements(ends[0]);
  const int writer = Fork([&] {
    const auto store = Open();
    store->CreateScope("a");
    const Term term = store->Claim("a").term;
    for (int i = 0; i < 10'000; ++i) {
      store->Commit("a", term, Writes{{std::to_string(i), "v"}});
      WriteAll(ends[1], ".", "pipe");
    }
  });
  ::close(ends[1]);
  char dot = 0;
  for (int i = 0; i < 20; ++i) ASSERT_EQ(::read(acknowledgements.get(), &dot, 1), 1);
  ::kill(writer, SIGKILL);
  Wait(writer);
  EXPECT_GE(Open()->Claim("a").records.size(), 20 + ReadAll(acknowledgements.get(), "pipe").size());
}

TEST_F(SqliteStoreTest, ACommitThatFindsNoSpaceFailsAndCanBeRepeated) {
  const auto store = Open();
  store->CreateScope("a");
  const Term term = store->Claim("a").term;
  const Writes large{{"x", std::string(1 << 20, 'v')}};

  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tight{100'000, limit.rlim_max};
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &tight);
  std::string error;
  try {
    store->Commit("a", term, large);
  } catch (const Error& thrown) {
    error = thrown.what();
  }
  ::setrlimit(RLIMIT_FSIZE, &limit);

  EXPECT_THAT(error, AllOf(HasSubstr(path.string()), HasSubstr("disk")));
  store->Commit("a", term, large);
  EXPECT_EQ(store->Claim("a").records.size(), 1);
}

// A checkpoint ends by cutting the file to size, and at that moment a rival tries to write.
TEST_F(SqliteStoreTest, NobodyCanWriteDuringACheckpoint) {
  static sqlite3* rival = nullptr;
  static std::vector<int> outcomes;
  outcomes.clear();
  const auto store = Open();
  store->CreateScope("a");
  const Term term = store->Claim("a").term;
  sqlite3_open(path.c_str(), &rival);
  const auto truncate = +[](int fd, off_t size) {
    if (fs::read_symlink("/proc/self/fd/" + std::to_string(fd)).filename() == "state.db") {
      outcomes.push_back(sqlite3_exec(rival, "BEGIN IMMEDIATE; END", nullptr, nullptr, nullptr));
    }
    return ::ftruncate(fd, size);
  };
  sqlite3_vfs* vfs = sqlite3_vfs_find(nullptr);
  vfs->xSetSystemCall(vfs, "ftruncate", reinterpret_cast<sqlite3_syscall_ptr>(truncate));
  store->Commit("a", term, Writes{{"x", std::string(2 << 20, 'v')}});
  vfs->xSetSystemCall(vfs, "ftruncate", nullptr);
  sqlite3_close(rival);
  EXPECT_THAT(outcomes, AllOf(testing::Not(testing::IsEmpty()), testing::Each(SQLITE_BUSY)));
}

TEST_F(SqliteStoreTest, TheFilesLevelOff) {
  const auto store = Open();
  store->CreateScope("a");
  const Term term = store->Claim("a").term;
  for (int i = 0; i < 60; ++i) {
    store->Commit("a", term, Writes{{"x", std::string(200'000, static_cast<char>('0' + i))}});
  }
  EXPECT_LT(fs::file_size(path), 1 << 20);
  EXPECT_LE(fs::file_size(path.string() + "-wal"), 2 << 20);
}

}  // namespace
}  // namespace muster::store
