#include "operator/code_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/fd.h"
#include "operator/archive.h"
#include "spec/address.h"

namespace muster::service {
namespace {

void Sync(const fs::path& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd || ::fsync(fd.get()) != 0) ThrowErrno("cannot write " + path.string());
}

void MakeFolder(const fs::path& path) {
  if (::mkdir(path.c_str(), 0700) != 0) ThrowErrno("cannot make " + path.string());
}

Fd MakeFile(const fs::path& path, SourceEntry::Kind kind) {
  const mode_t mode = kind == SourceEntry::Kind::kExecutable ? 0700 : 0600;
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) ThrowErrno("cannot write " + path.string());
  return file;
}

[[noreturn]] void ThrowUnreadable(const fs::path& path) {
  throw BadSource(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
}

// The state folder may be one that the user keeps other things in.
bool IsOurs(const fs::path& path) {
  const std::string name = path.stem();
  const bool is_digest =
      name.size() == 64 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_digest || path.extension() == ".scratch";
}

// A place to build or dismantle something, so that a digest never names a part of it.
class Scratch {
 public:
  explicit Scratch(const fs::path& root) : path_(root / (RandomHex(8) + ".scratch")) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// One pass over a folder's files, which digests them and may copy them.
class Reading {
 public:
  Reading(fs::path folder, std::optional<fs::path> copy_to, std::stop_token stop)
      : folder_(std::move(folder)), copy_to_(std::move(copy_to)), stop_(std::move(stop)) {}

  std::string DigestOfAll(const std::vector<SourceEntry>& entries) && {
    Digest digest;
    digest.Add("folder\n");
    for (const SourceEntry& entry : entries) {
      const bool is_folder = entry.kind == SourceEntry::Kind::kFolder;
      if (is_folder && copy_to_) MakeFolder(*copy_to_ / entry.path);
      digest.Add(static_cast<char>(entry.kind) + entry.path.string() + '\0');
      if (!is_folder) digest.Add(DigestOfFile(entry));
    }
    return digest.Finish();
  }

 private:
  std::string DigestOfFile(const SourceEntry& entry) {
    const fs::path path = folder_ / entry.path;
    const Fd source(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!source) ThrowUnreadable(path);
    const fs::path copy_path = copy_to_.value_or("") / entry.path;
    const Fd copy = copy_to_ ? MakeFile(copy_path, entry.kind) : Fd();
    Digest digest;
    while (const auto size =
               TEMP_FAILURE_RETRY(::read(source.get(), block_.data(), block_.size()))) {
      if (size < 0) ThrowUnreadable(path);
      if (stop_.stop_requested()) throw Error("Muster is shutting down");
      bytes_ += size;
      if (bytes_ > kMaxSnapshotBytes) throw BadSource("it grew past the limit while it was read");
      const std::string_view bytes(block_.data(), size);
      digest.Add(bytes);
      if (copy) WriteAll(copy.get(), bytes, copy_path.native());
    }
    // Starts the writing now, so that the syncs at the end find little left to do.
    if (copy) ::sync_file_range(copy.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    return digest.Finish();
  }

  fs::path folder_;
  std::optional<fs::path> copy_to_;
  std::stop_token stop_;
  std::vector<char> block_ = std::vector<char>(std::size_t{128} << 10);
  std::uintmax_t bytes_ = 0;
};

}  // namespace

CodeStore::CodeStore(const protocol::Layout& layout)
    : state_dir_(layout.root()), root_(layout.Code()) {}

std::string CodeStore::AddFolder(const fs::path& folder, const std::vector<std::string>& excludes,
                                 const std::stop_token& stop) const {
  return AddSnapshot(folder, ListSource(folder, excludes, state_dir_, Links::kAnywhere), stop);
}

std::string CodeStore::AddArchive(const std::string& address,
                                  const std::vector<std::string>& excludes,
                                  const std::stop_token& stop) const {
  const Scratch download(root_);
  const bool is_remote = spec::IsRemote(address);
  if (is_remote) Download(address, download.path(), {}, stop);
  const Scratch unpacked(root_);
  MakeFolder(unpacked.path());
  const fs::path folder =
      Unpack(is_remote ? download.path() : fs::path(address), unpacked.path(), {}, stop);
  return AddSnapshot(folder, ListSource(folder, excludes, state_dir_, Links::kInside), stop);
}

std::string CodeStore::AddModule(const fs::path& path, const std::stop_token& stop) const {
  const fs::path name = path.filename();
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) {
    if (name.extension() != ".py") throw BadSource("it is not a folder, a .py file or an archive");
    return AddSnapshot(path.parent_path(), {{.path = name}}, stop);
  }
  if (name.empty()) throw BadSource("it has no name to be imported by");
  std::vector<SourceEntry> entries = ListSource(path, {}, state_dir_, Links::kAnywhere);
  for (SourceEntry& entry : entries) entry.path = name / entry.path;
  entries.insert(entries.begin(), {name, SourceEntry::Kind::kFolder});
  return AddSnapshot(path.parent_path(), entries, stop);
}

std::string CodeStore::AddSnapshot(const fs::path& folder, const std::vector<SourceEntry>& entries,
                                   const std::stop_token& stop) const {
  std::string digest = Reading(folder, std::nullopt, stop).DigestOfAll(entries);
  if (!fs::exists(root_ / digest)) {
    const Scratch draft(root_);
    MakeFolder(draft.path());
    // Named by what was copied, since the folder may have been edited after the first reading.
    digest = Reading(folder, draft.path(), stop).DigestOfAll(entries);
    for (const SourceEntry& entry : entries) Sync(draft.path() / entry.path);
    Sync(draft.path());
    const fs::path path = root_ / digest;
    if (!fs::exists(path) && std::rename(draft.path().c_str(), path.c_str()) != 0) {
      ThrowErrno("cannot write " + path.string());
    }
  }
  Sync(root_);
  return digest;
}

std::string CodeStore::AddPickle(std::string_view pickle) const {
  std::string digest = DigestOf(pickle);
  ReplaceFile(root_ / digest, pickle, Survives::kPowerLoss);
  return digest;
}

void CodeStore::WithTrialStore(const std::function<void(const CodeStore&)>& use) const {
  const Scratch folder(root_);
  MakeFolder(folder.path());
  CodeStore trial = *this;
  trial.root_ = folder.path();
  use(trial);
}

void CodeStore::KeepOnly(const std::set<std::string>& digests) const {
  std::error_code error;
  std::vector<fs::path> unused;
  for (fs::directory_iterator entry(root_, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (IsOurs(path) && !digests.contains(path.filename())) unused.push_back(path);
  }
  for (const fs::path& path : unused) {
    const Scratch bin(root_);
    fs::rename(path, bin.path(), error);
  }
}

}  // namespace muster::service
