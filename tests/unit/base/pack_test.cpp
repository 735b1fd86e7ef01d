#include "base/pack.h"

#include <zlib.h>

#include <cstdint>
#include <string>

#include <gmock/gmock.h>

#include "../temp_folder.h"
#include "base/error.h"
#include "base/files.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::uint32_t kFolder = 0;
constexpr std::uint32_t kFile = 1;
constexpr std::uint32_t kLink = 3;

std::string Number(std::size_t value) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string Entry(std::uint32_t kind, const std::string& name, const std::string& content = "") {
  return Number(kind) + Number(name.size()) + name + Number(content.size()) + content;
}

std::string Forge(const std::string& entries, std::uint32_t format = 1) {
  uLongf size = ::compressBound(entries.size());
  std::string stream(size, '\0');
  ::compress(reinterpret_cast<Bytef*>(stream.data()), &size,
             reinterpret_cast<const Bytef*>(entries.data()), entries.size());
  return "muster-pack\n" + Number(format) + Number(entries.size()) + stream.substr(0, size);
}

class PackTest : public testing::Test {
 protected:
  void Write(const fs::path& name, std::string_view content) {
    fs::create_directories((root / name).parent_path());
    ReplaceFile(root / name, content, Survives::kProcessCrash);
  }

  TempFolder folder;
  fs::path root = folder.path();
};

TEST_F(PackTest, AFolderComesBackWithItsProgramsLinksAndEmptyFolders) {
  Write("in/é f/data", std::string("a\0b", 3));
  Write("in/run", "#!/bin/sh");
  fs::permissions(root / "in/run", fs::perms::owner_all);
  fs::create_directory(root / "in/empty");
  fs::create_symlink("run", root / "in/link");

  Unpack(Pack(root / "in"), root / "out");
  EXPECT_EQ(ReadFile(root / "out/é f/data"), std::string("a\0b", 3));
  EXPECT_EQ(fs::status(root / "out/é f/data").permissions(), static_cast<fs::perms>(0644));
  EXPECT_EQ(fs::status(root / "out/run").permissions(), static_cast<fs::perms>(0755));
  EXPECT_TRUE(fs::is_directory(root / "out/empty"));
  EXPECT_EQ(fs::read_symlink(root / "out/link"), "run");
  EXPECT_EQ(Pack(root / "out"), Pack(root / "in"));
}

TEST_F(PackTest, AFileComesBackAndIsCompressed) {
  const std::string content(100'000, 'x');
  Write("in", content);
  const std::string packed = Pack(root / "in");
  EXPECT_LT(packed.size(), 1000U);
  Unpack(packed, root / "out");
  EXPECT_EQ(ReadFile(root / "out"), content);
}

TEST_F(PackTest, NoNameLeadsOutside) {
  const std::string link = Entry(kLink, "link", root);
  for (const std::string& entries :
       {Entry(kFile, "../escaped"), Entry(kFile, root / "escaped"),
        Entry(kFolder, "..") + Entry(kFile, "../escaped"), link + Entry(kFile, "link/escaped"),
        link + Entry(kFolder, "link") + Entry(kFile, "link/escaped"),
        Entry(kLink, "link", root / "escaped") + Entry(kFile, "link")}) {
    EXPECT_THROW(Unpack(Forge(Entry(kFolder, "") + entries), root / "out"), Error);
    EXPECT_TRUE(fs::is_empty(root));
  }
}

TEST_F(PackTest, DamageAndNewerFormatsAreRefused) {
  const std::string packed = Forge(Entry(kFile, "", "content"));
  for (std::size_t size = 0; size < packed.size(); ++size) {
    EXPECT_THAT([&] { Unpack(packed.substr(0, size), root / "out"); },
                ThrowsMessage<Error>(HasSubstr("damaged")));
  }
  EXPECT_THAT([&] { Unpack(Forge(Entry(kFile, ""), 2), root / "out"); },
              ThrowsMessage<Error>(HasSubstr("a newer Muster")));
  EXPECT_TRUE(fs::is_empty(root));
}

}  // namespace
}  // namespace muster
