#include "gateway/pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "base/error.h"
#include "gateway/limits.h"

namespace muster::gateway {

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) != 0) ThrowErrno("cannot make a pipe");
  read_end_.Reset(ends[0]);
  write_end_.Reset(ends[1]);
  ::fcntl(ends[0], F_SETPIPE_SZ, static_cast<int>(kPassedBytes));  // A smaller one works too.
}

ssize_t Pipe::FillFrom(int socket, std::size_t most) {
  const ssize_t size =
      ::splice(socket, nullptr, write_end_.get(), nullptr, most, SPLICE_F_NONBLOCK);
  if (size > 0) size_ += size;
  return size;
}

ssize_t Pipe::SendTo(int socket) {
  const ssize_t size =
      ::splice(read_end_.get(), nullptr, socket, nullptr, size_, SPLICE_F_NONBLOCK);
  if (size > 0) size_ -= size;
  return size;
}

void Pipe::EmptyInto(std::string& out) {
  const std::size_t size = std::exchange(size_, 0);
  if (size == 0) return;
  out.resize(out.size() + size);
  const ssize_t taken = ::read(read_end_.get(), &out[out.size() - size], size);
  Require(std::cmp_equal(taken, size), "a pipe gives all that it holds in one read");
}

}  // namespace muster::gateway
