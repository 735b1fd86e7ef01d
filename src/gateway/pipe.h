// Moves bytes from one socket to another within the kernel, without copying them.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>

#include "base/fd.h"

namespace muster::gateway {

// All connections share one, so whoever fills it empties it at once.
class Pipe {
 public:
  Pipe();

  // These return what recv and send would.
  ssize_t FillFrom(int socket, std::size_t most);
  ssize_t SendTo(int socket);

  // Appends what it still holds.
  void EmptyInto(std::string& out);

 private:
  Fd read_end_;
  Fd write_end_;
  std::size_t size_ = 0;
};

}  // namespace muster::gateway
