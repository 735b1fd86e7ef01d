#include "operator/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <fstream>
#include <tuple>

#include <fmt/core.h>

#include "base/files.h"
#include "operator/patience.h"

namespace muster::service {
namespace {

// An operator that was killed a moment ago may not have let go yet.
constexpr Duration kDyingHolderPatience{300};

}  // namespace

protocol::Layout LayoutOf(const fs::path& state_dir) {
  const fs::path path = fs::weakly_canonical(fs::absolute(state_dir));
  return protocol::Layout(path.has_filename() ? path : path.parent_path());
}

FolderLock::FolderLock(protocol::Layout layout) : layout_(std::move(layout)) {
  if (!PollUntil([this] { return TryLock(); }, kDyingHolderPatience)) ThrowInUse();
  std::ignore = ::ftruncate(file_.get(), 0);
}

FolderLock::~FolderLock() {
  if (!made_folder_ || ::access(layout_.Records().c_str(), F_OK) == 0) return;
  ::unlink(layout_.LockFile().c_str());
  ::rmdir(layout_.root().c_str());
}

bool FolderLock::TryLock() {
  const std::string action = "cannot use the state folder " + layout_.root().string();
  fs::create_directories(layout_.root().parent_path());
  if (::mkdir(layout_.root().c_str(), 0700) == 0) {
    made_folder_ = true;
  } else if (errno != EEXIST) {
    ThrowErrno(action);
  }
  file_.Reset(::open(layout_.LockFile().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file_) ThrowErrno(action);
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) ThrowErrno(action);
    return false;
  }
  // The last holder may have removed the file after we opened it.
  struct stat file{};
  return ::fstat(file_.get(), &file) == 0 && file.st_nlink > 0;
}

void FolderLock::Announce(int control_port) const {
  // Only a courtesy, so a full disk is no reason to fail.
  const std::string line = fmt::format("{} {}\n", ::getpid(), control_port);
  std::ignore = ::pwrite(file_.get(), line.data(), line.size(), 0);
}

void FolderLock::ThrowInUse() const {
  int pid = 0;
  int port = 0;
  const bool announced = static_cast<bool>(std::ifstream(layout_.LockFile()) >> pid >> port);
  const std::string holder = announced ? fmt::format(" (pid {}, control port {})", pid, port) : "";
  throw FolderInUse(
      fmt::format("the state folder {} is in use by another `muster run`{}. Change that service "
                  "with `muster deploy`, stop it with `muster shutdown`, or choose another "
                  "--state-dir",
                  layout_.root().string(), holder),
      announced ? std::optional(port) : std::nullopt);
}

}  // namespace muster::service
