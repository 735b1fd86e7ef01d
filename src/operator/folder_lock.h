// The exclusive use of a state folder. It ends with this process, and children do not inherit it.
#pragma once

#include <optional>

#include "base/error.h"
#include "base/fd.h"
#include "protocol/layout.h"

namespace muster::service {

class FolderInUse : public Error {
 public:
  FolderInUse(const std::string& message, std::optional<int> control_port)
      : Error(message), control_port_(control_port) {}

  // Absent while the holder is still starting.
  [[nodiscard]] std::optional<int> control_port() const { return control_port_; }

 private:
  std::optional<int> control_port_;
};

// The layout of `state_dir`, however that path is spelled. The folder need not exist.
protocol::Layout LayoutOf(const std::filesystem::path& state_dir);

class FolderLock {
 public:
  // Makes the folder if it is missing. Throws FolderInUse, or Error.
  explicit FolderLock(protocol::Layout layout);
  FolderLock(const FolderLock&) = delete;

  // Takes back a folder that it made, if nothing was put there.
  ~FolderLock();

  [[nodiscard]] const protocol::Layout& layout() const { return layout_; }

  // Lets those who find the folder in use reach its holder.
  void Announce(int control_port) const;

 private:
  bool TryLock();
  [[noreturn]] void ThrowInUse() const;

  protocol::Layout layout_;
  bool made_folder_ = false;
  Fd file_;
};

}  // namespace muster::service
