#include "operator/shared_library.h"

#include <dlfcn.h>

#include <fmt/core.h>

#include "operator/source_tree.h"

namespace muster::service {

SharedLibrary::SharedLibrary(const std::string& file, const std::string& package)
    : cure_(fmt::format("it takes {}, which Debian has in the package {}", file, package)),
      handle_(::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw BadSource(fmt::format("{} ({})", cure_, ::dlerror()));
}

void* SharedLibrary::Address(const char* name) const {
  void* address = ::dlsym(handle_, name);
  if (address == nullptr) throw BadSource(fmt::format("{} (this one lacks {})", cure_, name));
  return address;
}

}  // namespace muster::service
