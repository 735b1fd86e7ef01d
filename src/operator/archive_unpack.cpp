// Unpack. No name may have ".." in it, and no symbolic link exists until all else has been written,
// so nothing can be written outside the folder.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/fd.h"
#include "operator/archive.h"
#include "operator/archive_reader.h"
#include "spec/findings.h"

namespace muster::service {
namespace {

using Kind = ArchiveEntry::Kind;

constexpr std::size_t kMaxNameBytes = 1024;
constexpr std::uintmax_t kHeaderBytes = 4096;  // Allowed for each entry, beside its content.

[[noreturn]] void RefuseEntry(std::string_view name, std::string_view fault) {
  throw BadSource(fmt::format("its entry {} {}", spec::Quote(name), fault));
}

// Empty for the top folder itself.
fs::path RelativePath(const std::string& name) {
  if (name.size() > kMaxNameBytes) {
    RefuseEntry(name, fmt::format("has a name of more than {} bytes", kMaxNameBytes));
  }
  fs::path path;
  for (const fs::path& part : fs::path(name)) {
    if (part.has_root_directory() || part == "..") RefuseEntry(name, "leads outside the archive");
    if (!part.empty() && part != ".") path /= part;
  }
  return path;
}

// What macOS adds to an archive.
bool IsClutter(const fs::path& path) {
  const std::string name = path.filename();
  return *path.begin() == "__MACOSX" || name == ".DS_Store" || name.starts_with("._");
}

class Unpacking {
 public:
  Unpacking(int file, fs::path folder, const ArchiveLimits& limits, std::stop_token stop)
      : reader_(file), folder_(std::move(folder)), limits_(limits), stop_(std::move(stop)) {}

  void Run() && {
    while (const auto entry = reader_.Next()) {
      Count();
      const fs::path path = RelativePath(entry->name);
      const bool is_wanted = !path.empty() && !IsClutter(path) && entry->kind != Kind::kOther;
      CopyContent(is_wanted ? Make(path, *entry) : Fd());
    }
    // The folders on each link's path exist and are never removed, so no link is made through
    // another.
    for (const auto& [path, target] : symlinks_) {
      Check(::symlink(target.c_str(), (folder_ / path).c_str()) == 0, path);
    }
  }

 private:
  // Returns the file that takes the entry's content, if it has any. The last of one name wins.
  Fd Make(const fs::path& path, const ArchiveEntry& entry) {
    MakeParents(path);
    const fs::path full = folder_ / path;
    symlinks_.erase(path);
    if (entry.kind == Kind::kFolder) {
      MakeFolder(path);
    } else if (entry.kind == Kind::kHardLink) {
      MakeHardLink(path, RelativePath(entry.target));
    } else if (entry.kind == Kind::kSymlink) {
      if (entry.target.size() > kMaxNameBytes) RefuseEntry(entry.name, "has too long a target");
      ::unlink(full.c_str());
      symlinks_[path] = entry.target;
    } else {
      ::unlink(full.c_str());
      const mode_t mode = entry.kind == Kind::kExecutable ? 0700 : 0600;
      Fd file(::open(full.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
      Check(static_cast<bool>(file), path);
      return file;
    }
    return {};
  }

  void MakeParents(const fs::path& path) {
    fs::path parent;
    for (const fs::path& part : path.parent_path()) {
      parent /= part;
      if (MakeFolder(parent)) Count();
    }
  }

  // Returns whether it is new.
  bool MakeFolder(const fs::path& path) {
    std::error_code absent;
    if (fs::is_directory(folder_ / path, absent)) return false;
    Check(::mkdir((folder_ / path).c_str(), 0700) == 0, path);
    return true;
  }

  void MakeHardLink(const fs::path& path, const fs::path& original) {
    if (path == original) return;  // How tar stores a file that it was given twice.
    ::unlink((folder_ / path).c_str());
    std::error_code error;
    if (!fs::is_regular_file(folder_ / original, error)) {
      RefuseEntry(path.native(), "is a link to no file of the archive");
    }
    Check(::link((folder_ / original).c_str(), (folder_ / path).c_str()) == 0, path);
  }

  // What is skipped counts too, since it takes as long to decompress.
  void CopyContent(const Fd& file) {
    for (auto block = reader_.Read(); !block.empty(); block = reader_.Read()) {
      bytes_ += block.size();
      CheckProgress();
      if (file) WriteAll(file.get(), block, folder_.native());
    }
  }

  void Count() {
    if (++entries_ > limits_.entries) {
      throw BadSource(fmt::format("it holds more than {} files and folders", limits_.entries));
    }
    CheckProgress();
  }

  void CheckProgress() const {
    if (stop_.stop_requested()) throw Error("Muster is shutting down");
    const std::uintmax_t with_headers = limits_.unpacked_bytes + limits_.entries * kHeaderBytes;
    if (bytes_ > limits_.unpacked_bytes || reader_.Position() > with_headers) {
      throw BadSource(fmt::format("it expands to more than {} MiB", limits_.unpacked_bytes >> 20));
    }
  }

  // Tells from errno whether the archive or the disk is at fault.
  void Check(bool succeeded, const fs::path& path) const {
    if (succeeded) return;
    if (errno == EEXIST || errno == ENOTDIR) RefuseEntry(path.native(), "clashes with another one");
    if (errno == ENAMETOOLONG || errno == ENOENT || errno == EMLINK) {
      RefuseEntry(path.native(), fmt::format("cannot be made: {}", std::strerror(errno)));
    }
    ThrowErrno("cannot write in " + folder_.string());
  }

  ArchiveReader reader_;
  fs::path folder_;
  ArchiveLimits limits_;
  std::stop_token stop_;
  std::map<fs::path, std::string> symlinks_;
  std::size_t entries_ = 0;
  std::uintmax_t bytes_ = 0;
};

Fd OpenArchive(const fs::path& path, const ArchiveLimits& limits) {
  Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    throw BadSource(errno == ENOENT ? "it does not exist"
                                    : fmt::format("it cannot be read: {}", std::strerror(errno)));
  }
  if (!S_ISREG(status.st_mode)) throw BadSource("it is not a file");
  if (std::cmp_greater(status.st_size, limits.packed_bytes)) {
    throw BadSource(fmt::format("it is larger than {} MiB", limits.packed_bytes >> 20));
  }
  return file;
}

}  // namespace

fs::path Unpack(const fs::path& file, const fs::path& folder, const ArchiveLimits& limits,
                const std::stop_token& stop) {
  const Fd source = OpenArchive(file, limits);
  Unpacking(source.get(), folder, limits, stop).Run();

  std::error_code error;
  const std::vector<fs::directory_entry> top(fs::directory_iterator(folder, error), {});
  if (error) throw Error(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  if (top.empty()) throw BadSource("it is empty");
  const bool is_lone_folder =
      top.size() == 1 && fs::is_directory(top.front().symlink_status(error));
  return is_lone_folder ? top.front().path() : folder;
}

}  // namespace muster::service
