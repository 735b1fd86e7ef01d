// Hands libFuzzer the target that MUSTER_FUZZ_TARGET names.

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const muster::fuzz::Target kTarget = [] {
    const char* name = std::getenv("MUSTER_FUZZ_TARGET");
    return muster::fuzz::TargetNamed(name != nullptr ? name : "");
  }();
  kTarget({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
