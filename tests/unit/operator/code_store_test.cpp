#include "operator/code_store.h"

#include <sys/stat.h>

#include <gmock/gmock.h>

#include "../temp_folder.h"
#include "operator/excludes.h"
#include "operator/intake.h"
#include "operator/source_tree.h"
#include "spec/parse.h"

namespace muster::service {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

TEST(Excludes, ReadLikeAGitignoreFile) {
  struct Case {
    const char* pattern;
    const char* path;
    bool excluded;
  };
  for (const auto& [pattern, path, excluded] : std::vector<Case>{{"*.bin", "a/b/model.bin", true},
                                                                 {"*.bin", "model.bin.txt", false},
                                                                 {"/data", "data", true},
                                                                 {"/data", "a/data", false},
                                                                 {"./data", "data", true},
                                                                 {"a/*.txt", "a/x.txt", true},
                                                                 {"a/*.txt", "a/b/x.txt", false},
                                                                 {"a/*.txt", "b/a/x.txt", false},
                                                                 {"**/x", "x", true},
                                                                 {"a/**/x", "a/b/c/x", true},
                                                                 {"a/**/x", "a/x", true},
                                                                 {"a/**", "a/b/c", true},
                                                                 {"a/**", "a", false},
                                                                 {"data/", "data", false},
                                                                 {"", "a", false},
                                                                 {"/", "a", false}}) {
    EXPECT_EQ(IsExcluded({pattern}, path, /*is_folder=*/false), excluded) << pattern << " " << path;
  }
  EXPECT_TRUE(IsExcluded({"data/"}, "a/data", /*is_folder=*/true));
  EXPECT_FALSE(IsExcluded({"*.bin", "!small.bin"}, "small.bin", /*is_folder=*/false));
}

class CodeStoreTest : public testing::Test {
 protected:
  CodeStoreTest() {
    fs::create_directories(layout.Code());
    temp.Append("app/model.py", "one");
  }

  std::string Snapshot(const std::vector<std::string>& excludes = {}) {
    return store.AddFolder(temp / "app", excludes, {});
  }

  static std::vector<std::string> Content(const fs::path& folder) {
    std::set<std::string> paths;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      paths.insert(entry.path().lexically_relative(folder));
    }
    return {paths.begin(), paths.end()};
  }

  TempFolder temp;
  protocol::Layout layout{temp / "app/state"};
  CodeStore store{layout};
};

TEST_F(CodeStoreTest, ContentNamesAndModesDecideTheDigestAndTimesDoNot) {
  const std::string first = Snapshot();
  fs::last_write_time(temp / "app/model.py",
                      fs::file_time_type::clock::now() - std::chrono::hours(9));
  EXPECT_EQ(Snapshot(), first);

  std::set<std::string> digests = {first};
  temp.Append("app/model.py", " more");
  digests.insert(Snapshot());
  fs::rename(temp / "app/model.py", temp / "app/run");
  digests.insert(Snapshot());
  fs::permissions(temp / "app/run", fs::perms::owner_exec, fs::perm_options::add);
  const std::string last = *digests.insert(Snapshot()).first;

  EXPECT_EQ(digests.size(), 4);
  EXPECT_EQ(ReadFile(layout.Code() / first / "model.py"), "one");
  EXPECT_EQ(::access((layout.Code() / last / "run").c_str(), X_OK), 0);
}

TEST_F(CodeStoreTest, LeavesOutWhatIsNotTheApplications) {
  for (const char* file : {".git/HEAD", "lib/__pycache__/x.pyc", "lib/x.py", "env/pyvenv.cfg",
                           "conda/conda-meta/history", "data/big", ".env"}) {
    temp.Append(fs::path("app") / file, "x");
  }
  ASSERT_EQ(::mkfifo((temp / "app/pipe").c_str(), 0600), 0);
  EXPECT_THAT(Content(layout.Code() / Snapshot({"data/"})),
              ElementsAre(".env", "lib", "lib/x.py", "model.py"));
}

TEST_F(CodeStoreTest, CopiesWhatLinksLeadToAndSurvivesLoops) {
  temp.Append("outside/weights", "w");
  fs::create_directory_symlink(temp / "outside", temp / "app/linked");
  fs::create_directory_symlink(".", temp / "app/loop");
  fs::create_symlink("self", temp / "app/self");
  fs::create_symlink("nowhere", temp / "app/dangling");
  const fs::path snapshot = layout.Code() / Snapshot();
  fs::remove_all(temp / "outside");

  EXPECT_THAT(Content(snapshot), ElementsAre("linked", "linked/weights", "model.py"));
  EXPECT_EQ(ReadFile(snapshot / "linked/weights"), "w");
}

TEST_F(CodeStoreTest, RefusesAnOversizedFolderBeforeCopying) {
  temp.Append("app/weights", "");
  fs::resize_file(temp / "app/weights", kMaxSnapshotBytes + 1);
  EXPECT_THAT([&] { Snapshot(); }, ThrowsMessage<BadSource>(HasSubstr("500 MiB")));
  EXPECT_TRUE(fs::is_empty(layout.Code()));
  EXPECT_THAT(Content(layout.Code() / Snapshot({"weights"})), ElementsAre("model.py"));
}

TEST_F(CodeStoreTest, RemovesOnlyItsOwnUnusedCode) {
  Snapshot();
  std::ignore = store.AddPickle("old");
  const std::string kept = store.AddPickle("new");
  temp.Append("app/state/code/left-by-a-crash.scratch/x", "x");
  temp.Append("app/state/code/users.py", "x");
  store.KeepOnly({kept});
  EXPECT_THAT(Content(layout.Code()), UnorderedElementsAre(kept, "users.py"));
}

class IntakeTest : public CodeStoreTest {
 protected:
  Intake Take(const std::string& app, const fs::path& folder = "") {
    const ConfigRequest request{
        .config = spec::ParseConfig("applications: [" + app + "]", "").value.value(),
        .folder = folder};
    return TakeIn(request, {.app_dir = temp / "app", .python = "/bin/python"}, store, {})
        .apps.at(0);
  }
};

TEST_F(IntakeTest, CodeRunsInPlaceUnlessItHasAWorkingDir) {
  const spec::Code in_place{
      .import_path = "model:app", .app_dir = temp / "app", .python = "/bin/python"};
  EXPECT_EQ(Take("{import_path: 'model:app'}").code, in_place);

  const spec::Code snapshot{.working_dir = Snapshot()};
  EXPECT_EQ(Take("{deployments: [{name: a, command: [x]}], runtime_env: {working_dir: .}}").code,
            snapshot);
}

TEST_F(IntakeTest, WhatWasSubmittedMeansTheSameFromAnyFolder) {
  const Intake first = Take(
      "{import_path: 'model:app', args: {working_dir: x, seed: 123456789012345678901234567890},"
      " runtime_env: {working_dir: ../app/, env_vars: {working_dir: y}, excludes: [z]}}",
      layout.root() / "..");
  EXPECT_EQ(first.config.working_dir, temp / "app");
  EXPECT_THAT(first.config.submitted, HasSubstr("123456789012345678901234567890"));

  const Intake second = Take(first.config.submitted, "/");
  EXPECT_EQ(second.config, first.config);
  EXPECT_EQ(second.code, first.code);
}

TEST_F(IntakeTest, AnUnusableFolderIsAProblemOfTheAppAndUnusableStorageARefusal) {
  const auto with = [&](const std::string& folder) {
    return Take("{import_path: 'model:app', runtime_env: {working_dir: " + folder + "}}");
  };
  EXPECT_THAT(with("gone").problem, HasSubstr("app/gone: it does not exist"));
  EXPECT_THAT(with("model.py").problem, HasSubstr("not a folder"));
  fs::remove(layout.Code());
  EXPECT_THAT([&] { with("."); }, ThrowsMessage<Error>(HasSubstr("state/code")));
}

}  // namespace
}  // namespace muster::service
