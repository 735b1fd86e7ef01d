#include "base/files.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "base/fd.h"

namespace muster {
namespace {

void SyncFolder(const fs::path& folder) {
  const Fd fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd || ::fsync(fd.get()) != 0) ThrowErrno("cannot write " + folder.string());
}

}  // namespace

std::string ReadFile(const fs::path& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) ThrowErrno("cannot read " + path.string());
  return ReadAll(fd.get(), path.native());
}

std::string ReadAll(int fd, std::string_view name) {
  std::string content;
  std::array<char, 16384> block;
  while (const ssize_t size = TEMP_FAILURE_RETRY(::read(fd, block.data(), block.size()))) {
    if (size < 0) ThrowErrno("cannot read " + std::string(name));
    content.append(block.data(), size);
  }
  return content;
}

void WriteAll(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (size < 0) ThrowErrno("cannot write " + std::string(name));
    bytes.remove_prefix(size);
  }
}

void ReplaceFile(const fs::path& path, std::string_view content, Survives survives) {
  const bool sync = survives == Survives::kPowerLoss;
  const std::string action = "cannot write " + path.string();
  // The name is fixed, so that crashes leave at most one draft behind.
  const fs::path draft = path.string() + ".draft";
  const Fd fd(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!fd) ThrowErrno(action);
  try {
    WriteAll(fd.get(), content, path.native());
    if (sync && ::fsync(fd.get()) != 0) ThrowErrno(action);
    if (std::rename(draft.c_str(), path.c_str()) != 0) ThrowErrno(action);
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
  if (sync) SyncFolder(fs::absolute(path).parent_path());
}

fs::path ThisProgram() {
  // Read once: after an upgrade replaces the file, the link ends in " (deleted)".
  static const fs::path kProgram = fs::read_symlink("/proc/self/exe");
  return kProgram;
}

}  // namespace muster
