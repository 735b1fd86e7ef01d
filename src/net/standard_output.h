// A container's log, which stops being read whenever its runtime restarts.
#pragma once

#include <string>
#include <string_view>

#include "net/loop.h"

namespace muster::net {

// Never blocks. It keeps 4 MiB for a reader that is behind, and says so if it has dropped more.
class StandardOutput {
 public:
  explicit StandardOutput(Loop& loop);
  StandardOutput(const StandardOutput&) = delete;
  // Waits up to a second for the reader to take the rest.
  ~StandardOutput();

  void Write(std::string_view bytes);

 private:
  void Flush();

  Timer retry_;
  std::string unwritten_;
  bool dropping_ = false;
};

}  // namespace muster::net
