// The entries of a zip or tar file, in order. Throws BadSource.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace muster::service {

struct ArchiveEntry {
  enum class Kind : std::uint8_t { kFolder, kFile, kExecutable, kSymlink, kHardLink, kOther };

  Kind kind = Kind::kOther;
  std::string name;    // As the archive gives it, so not to be trusted.
  std::string target;  // Of a link.
};

class ArchiveReader {
 public:
  // `file` must outlive it. It stays on the thread that made it.
  explicit ArchiveReader(int file);
  ArchiveReader(const ArchiveReader&) = delete;
  ~ArchiveReader();

  std::optional<ArchiveEntry> Next();

  // The next part of the entry's content, valid until the next call. Empty at its end.
  std::string_view Read();

  // How much of a tar file has been decompressed, headers included.
  [[nodiscard]] std::uintmax_t Position() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::service
