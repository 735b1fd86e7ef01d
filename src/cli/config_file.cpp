#include "cli/config_file.h"

#include <fcntl.h>

#include <vector>

#include "base/fd.h"

namespace muster::cli {

std::string ReadBounded(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) ThrowErrno("cannot read " + path);
  std::string text;
  std::vector<char> block(std::size_t{64} << 10);
  while (text.size() <= spec::kMaxConfigBytes) {
    const ssize_t size = ::read(file.get(), block.data(), block.size());
    if (size < 0) ThrowErrno("cannot read " + path);
    if (size == 0) break;
    text.append(block.data(), size);
  }
  return text;
}

}  // namespace muster::cli
