// A library of the system, loaded when it is first needed.
//
// Linking it would slow the start of every Muster process, and make the wheel depend on it.
#pragma once

#include <string>

namespace muster::service {

// Both throw BadSource, which says what to install. The library stays loaded for good.
class SharedLibrary {
 public:
  // `package` is the Debian package that has `file`.
  SharedLibrary(const std::string& file, const std::string& package);

  template <typename Function>
  [[nodiscard]] Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(Address(name));
  }

 private:
  [[nodiscard]] void* Address(const char* name) const;

  std::string cure_;
  void* handle_;
};

// In a struct with a SharedLibrary named `library`: a member that stands for that function.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared here.
#define MUSTER_LOADED(name) decltype(&::name) name = library.Find<decltype(::name)>(#name)

}  // namespace muster::service
