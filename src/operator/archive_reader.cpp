#include "operator/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <clocale>
#include <vector>

#include <fmt/core.h>

#include "operator/shared_library.h"
#include "operator/source_tree.h"
#include "spec/findings.h"

namespace muster::service {
namespace {

constexpr std::size_t kReadBytes = std::size_t{128} << 10;

struct Libarchive {
  SharedLibrary library{"libarchive.so.13", "libarchive13"};
  MUSTER_LOADED(archive_read_new);
  MUSTER_LOADED(archive_read_free);
  MUSTER_LOADED(archive_read_support_format_tar);
  MUSTER_LOADED(archive_read_support_format_zip_seekable);
  MUSTER_LOADED(archive_read_support_filter_gzip);
  MUSTER_LOADED(archive_read_support_filter_bzip2);
  MUSTER_LOADED(archive_read_support_filter_xz);
  MUSTER_LOADED(archive_read_support_filter_zstd);
  MUSTER_LOADED(archive_read_open_fd);
  MUSTER_LOADED(archive_read_next_header);
  MUSTER_LOADED(archive_read_data);
  MUSTER_LOADED(archive_filter_bytes);
  MUSTER_LOADED(archive_error_string);
  MUSTER_LOADED(archive_entry_pathname);
  MUSTER_LOADED(archive_entry_hardlink);
  MUSTER_LOADED(archive_entry_symlink);
  MUSTER_LOADED(archive_entry_mode);
};

// libarchive converts names to the thread's character set, which would be ASCII.
class Utf8Names {
 public:
  Utf8Names() = default;
  Utf8Names(const Utf8Names&) = delete;
  ~Utf8Names() {
    ::uselocale(before_);
    if (utf8_ != nullptr) ::freelocale(utf8_);
  }

 private:
  locale_t utf8_ = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = ::uselocale(utf8_);
};

ArchiveEntry::Kind KindOf(mode_t mode) {
  using enum ArchiveEntry::Kind;
  if (S_ISDIR(mode)) return kFolder;
  if (S_ISLNK(mode)) return kSymlink;
  if (!S_ISREG(mode)) return kOther;
  return (mode & S_IXUSR) != 0 ? kExecutable : kFile;
}

}  // namespace

struct ArchiveReader::State {
  [[noreturn]] void Fail(std::string_view fault) const {
    const char* cause = lib.archive_error_string(handle.get());
    throw BadSource(cause == nullptr ? std::string(fault)
                                     : fmt::format("{} ({})", fault, spec::Quote(cause)));
  }

  Libarchive lib;
  Utf8Names names;
  std::unique_ptr<archive, int (*)(archive*)> handle{lib.archive_read_new(), lib.archive_read_free};
  std::vector<char> block = std::vector<char>(kReadBytes);
};

ArchiveReader::ArchiveReader(int file) : state_(std::make_unique<State>()) {
  const Libarchive& lib = state_->lib;
  archive* handle = state_->handle.get();
  Require(handle != nullptr, "libarchive has memory");
  // A zip is read by the index at its end, so that one which was cut short is refused.
  for (const auto support :
       {lib.archive_read_support_format_zip_seekable, lib.archive_read_support_format_tar,
        lib.archive_read_support_filter_gzip, lib.archive_read_support_filter_bzip2,
        lib.archive_read_support_filter_xz, lib.archive_read_support_filter_zstd}) {
    support(handle);
  }
  if (lib.archive_read_open_fd(handle, file, kReadBytes) != ARCHIVE_OK) {
    state_->Fail("it is not a whole zip or tar archive");
  }
}

ArchiveReader::~ArchiveReader() = default;

std::optional<ArchiveEntry> ArchiveReader::Next() {
  const Libarchive& lib = state_->lib;
  archive_entry* header = nullptr;
  const int result = lib.archive_read_next_header(state_->handle.get(), &header);
  if (result == ARCHIVE_EOF) return std::nullopt;
  const bool was_read = result == ARCHIVE_OK || result == ARCHIVE_WARN;
  const char* name = was_read ? lib.archive_entry_pathname(header) : nullptr;
  if (name == nullptr) state_->Fail("it is damaged");

  ArchiveEntry entry{.kind = KindOf(lib.archive_entry_mode(header)), .name = name};
  if (const char* original = lib.archive_entry_hardlink(header)) {
    entry.kind = ArchiveEntry::Kind::kHardLink;
    entry.target = original;
  } else if (const char* target = lib.archive_entry_symlink(header)) {
    entry.target = target;
  }
  return entry;
}

std::string_view ArchiveReader::Read() {
  std::vector<char>& block = state_->block;
  const auto size = state_->lib.archive_read_data(state_->handle.get(), block.data(), block.size());
  if (size < 0) state_->Fail("it is damaged or encrypted");
  return {block.data(), static_cast<std::size_t>(size)};
}

std::uintmax_t ArchiveReader::Position() const {
  return state_->lib.archive_filter_bytes(state_->handle.get(), 0);
}

}  // namespace muster::service
