// The format: kMagic, a format number, the size of the entries, and the entries as a zlib stream.
// An entry is a kind, a name and a content. The first is the root, whose name is empty, and a
// folder comes before what it holds.
#include "base/pack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <system_error>

#include <boost/endian/buffers.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"

namespace muster {
namespace {

constexpr std::string_view kMagic = "muster-pack\n";
constexpr std::uint32_t kPackFormat = 1;
constexpr std::size_t kBestCompression = 1032;  // That zlib's format allows.

enum class EntryKind : std::uint32_t { kFolder, kFile, kProgram, kLink };

using PackedNumber = boost::endian::little_uint32_buf_t;

[[noreturn]] void ThrowDamaged(std::string_view how) {
  throw Error(fmt::format("the packed code is damaged: {}", how));
}

void PutNumber(std::uint32_t value, std::string& out) {
  const PackedNumber number(value);
  out.append(reinterpret_cast<const char*>(number.data()), sizeof number);
}

std::string_view TakeBytes(std::size_t size, std::string_view& in) {
  if (size > in.size()) ThrowDamaged("it ends early");
  const std::string_view bytes = in.substr(0, size);
  in.remove_prefix(size);
  return bytes;
}

std::uint32_t TakeNumber(std::string_view& in) {
  PackedNumber number;
  TakeBytes(sizeof number, in).copy(reinterpret_cast<char*>(number.data()), sizeof number);
  return number.value();
}

void PutEntry(EntryKind kind, const fs::path& name, std::string_view content, std::string& out) {
  PutNumber(static_cast<std::uint32_t>(kind), out);
  for (const std::string_view text : {std::string_view(name.native()), content}) {
    PutNumber(text.size(), out);
    out += text;
  }
  if (out.size() > kMaxUnpackedBytes) {
    throw Error(fmt::format("cannot pack more than {} MiB", kMaxUnpackedBytes >> 20));
  }
}

void PutTree(const fs::path& path, const fs::path& name, std::string& out) {
  const fs::file_status status = name.empty() ? fs::status(path) : fs::symlink_status(path);
  if (fs::is_symlink(status)) {
    PutEntry(EntryKind::kLink, name, fs::read_symlink(path).native(), out);
  } else if (fs::is_directory(status)) {
    PutEntry(EntryKind::kFolder, name, "", out);
    const std::set<fs::path> children(fs::directory_iterator(path), {});
    for (const fs::path& child : children) PutTree(child, name / child.filename(), out);
  } else if (fs::is_regular_file(status)) {
    const bool runs = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    PutEntry(runs ? EntryKind::kProgram : EntryKind::kFile, name, ReadFile(path), out);
  } else {
    throw Error(fmt::format("cannot pack {}: it is not a file, folder or link", path.string()));
  }
}

std::string Inflate(std::string_view packed) {
  if (TakeBytes(kMagic.size(), packed) != kMagic) ThrowDamaged("it is of an unknown kind");
  if (const std::uint32_t format = TakeNumber(packed); format > kPackFormat) {
    throw Error(fmt::format("a newer Muster packed the code, in format {}", format));
  }
  uLongf size = TakeNumber(packed);
  if (size == 0 || size > std::min(kMaxUnpackedBytes, packed.size() * kBestCompression))
    ThrowDamaged("its size is wrong");
  std::string entries(size, '\0');
  const int result = ::uncompress(reinterpret_cast<Bytef*>(entries.data()), &size,
                                  reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  if (result != Z_OK) ThrowDamaged(::zError(result));
  if (size != entries.size()) ThrowDamaged("it ends early");
  return entries;
}

// Fails if anything has that name already, so nothing is ever written through a link.
void MakeEntry(EntryKind kind, const fs::path& path, std::string_view content) {
  if (kind == EntryKind::kLink) return fs::create_symlink(content, path);
  if (kind == EntryKind::kFolder) {
    if (::mkdir(path.c_str(), 0700) != 0) ThrowErrno("cannot make " + path.string());
  } else {
    const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) ThrowErrno("cannot write " + path.string());
    WriteAll(file.get(), content, path.native());
  }
  fs::permissions(path, static_cast<fs::perms>(kind == EntryKind::kFile ? 0644 : 0755));
}

void MakeTree(std::string_view entries, const fs::path& root) {
  std::set<fs::path> folders;
  while (!entries.empty()) {
    const auto kind = static_cast<EntryKind>(TakeNumber(entries));
    const fs::path name = TakeBytes(TakeNumber(entries), entries);
    const std::string_view content = TakeBytes(TakeNumber(entries), entries);
    if (kind > EntryKind::kLink) ThrowDamaged("an entry is of an unknown kind");
    const bool inside =
        name.empty() ? kind != EntryKind::kLink : folders.contains(name.parent_path());
    if (!inside) ThrowDamaged(fmt::format("{:?} is outside its folder", name.native()));
    MakeEntry(kind, name.empty() ? root : root / name, content);
    if (kind == EntryKind::kFolder) folders.insert(name);
  }
}

}  // namespace

std::string Pack(const fs::path& source) {
  std::string entries;
  try {
    PutTree(source, "", entries);
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot pack {}: {}", error.path1().string(), error.code().message()));
  }
  std::string packed(kMagic);
  PutNumber(kPackFormat, packed);
  PutNumber(entries.size(), packed);
  const std::size_t header = packed.size();
  uLongf size = ::compressBound(entries.size());
  packed.resize(header + size);
  const int result = ::compress(reinterpret_cast<Bytef*>(&packed[header]), &size,
                                reinterpret_cast<const Bytef*>(entries.data()), entries.size());
  if (result != Z_OK) throw Error("cannot pack " + source.string() + ": " + ::zError(result));
  packed.resize(header + size);
  return packed;
}

void Unpack(std::string_view packed, const fs::path& target) {
  const std::string entries = Inflate(packed);
  const fs::path draft = target.string() + ".draft";
  std::error_code ignored;
  try {
    fs::remove_all(draft);
    MakeTree(entries, draft);
    fs::rename(draft, target);
  } catch (const fs::filesystem_error& error) {
    fs::remove_all(draft, ignored);
    throw Error(fmt::format("cannot unpack {}: {}", target.string(), error.code().message()));
  } catch (const Error&) {
    fs::remove_all(draft, ignored);
    throw;
  }
}

}  // namespace muster
