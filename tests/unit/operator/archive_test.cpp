// The limits, made small. tests/process/test_archives.py has the rest.

#include "operator/archive.h"

#include <cstdlib>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "../temp_folder.h"

namespace muster::service {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kMiB = std::size_t{1} << 20;

class ArchiveTest : public testing::Test {
 protected:
  // Packs `names` of the folder "in" with tar, and unpacks them into a new folder.
  fs::path RoundTrip(std::string_view names, const ArchiveLimits& limits,
                     const std::stop_token& stop = {}) {
    const std::string command =
        fmt::format("cd '{}' && tar -czf a.tgz -C in {}", temp.path().string(), names);
    // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the test wrote all of it.
    EXPECT_EQ(std::system(command.c_str()), 0);
    fs::remove_all(temp / "out");
    fs::create_directory(temp / "out");
    return Unpack(temp / "a.tgz", temp / "out", limits, stop);
  }

  void ExpectRefusal(std::string_view names, const ArchiveLimits& limits, const char* cause) {
    EXPECT_THAT([&] { RoundTrip(names, limits); }, ThrowsMessage<BadSource>(HasSubstr(cause)));
  }

  TempFolder temp;
};

TEST_F(ArchiveTest, StopsWritingAtTheLimitOnItsExpandedSize) {
  temp.Append("in/zeros", std::string(2 * kMiB, '\0'));
  EXPECT_EQ(fs::file_size(RoundTrip("zeros", {.unpacked_bytes = 2 * kMiB}) / "zeros"), 2 * kMiB);
  ExpectRefusal("zeros", {.unpacked_bytes = kMiB}, "expands to more than 1 MiB");
  EXPECT_LE(fs::file_size(temp / "out/zeros"), kMiB);
  ExpectRefusal("zeros", {.packed_bytes = 100}, "larger than");
}

TEST_F(ArchiveTest, HolesAndSkippedEntriesCount) {
  temp.Append("in/holes", "");
  fs::resize_file(temp / "in/holes", 2 * kMiB);
  temp.Append("in/holes", "end");
  ExpectRefusal("--sparse holes", {.unpacked_bytes = kMiB}, "expands");
  temp.Append("in/.DS_Store", std::string(2 * kMiB, '\0'));
  ExpectRefusal(".DS_Store", {.unpacked_bytes = kMiB}, "expands");
}

TEST_F(ArchiveTest, FoldersThatANameImpliesCountAsEntries) {
  temp.Append("in/a/b/c/file", "text");
  EXPECT_EQ(ReadFile(RoundTrip("a/b/c/file", {.entries = 4}) / "b/c/file"), "text");
  ExpectRefusal("a/b/c/file", {.entries = 3}, "more than 3 files and folders");
}

TEST_F(ArchiveTest, AProgramStaysExecutable) {
  temp.Append("in/run", "text");
  fs::permissions(temp / "in/run", fs::perms::all | fs::perms::set_uid);
  EXPECT_EQ(fs::status(RoundTrip("run run", {}) / "run").permissions(), fs::perms::owner_all);
}

TEST_F(ArchiveTest, CanBeStopped) {
  temp.Append("in/file", "text");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT([&] { RoundTrip("file", {}, stop.get_token()); },
              ThrowsMessage<Error>(HasSubstr("shutting down")));
}

}  // namespace
}  // namespace muster::service
