#include "base/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <tuple>

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/process_sweep.h"

namespace muster {
namespace {

TEST(ProcessTest, ALackOfDescriptorsDoesNotPassForADeath) {
  const ProcessId self = IdOfProcess(::getpid()).value();
  const rlim_t first_free = Fd(::open("/dev/null", O_RDONLY | O_CLOEXEC)).get();
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  for (const rlim_t spare : {0, 1}) {
    const rlimit tight{.rlim_cur = first_free + spare, .rlim_max = usual.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &tight);
    EXPECT_THROW(std::ignore = Process::Adopt(self), Error) << spare;
    ::setrlimit(RLIMIT_NOFILE, &usual);
  }
  EXPECT_TRUE(Process::Adopt(self));
}

}  // namespace
}  // namespace muster
